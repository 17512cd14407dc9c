"""What the methods section of a report says of the learnt model."""

from collections.abc import Iterator

from timearrow.analyses.base import Tables
from timearrow.core.wording import prose_list, rate_in_words


def methods_paragraph(results: Tables) -> Iterator[str]:
    method = results.methods["model"]
    trained_on = method.get("trained_on")
    if method.get("built_in"):
        yield (
            f"Each window was also scored by timearrow's general model ({method['name']}), a small "
            f"neural network trained to tell series from their reversals on {trained_on}. A series "
            "was scored from the mean of its windows' features, and an input from the mean of its "
            "series' scores, with more certainty where they agreed. The probabilities were "
            "calibrated on data left out of training."
        )
    else:
        rates = [rate_in_words(rate) for rate in method.get("rates", ())]
        data = trained_on or "series known to run forward"
        yield (
            f"Each window was also scored by a model ({results.settings['model']}) that "
            f"was trained to tell windows from their reversals on {data}"
            + (f", at {prose_list(rates)}." if rates else ".")
        )
    if confidence := method.get("confidence"):
        yield f"It named a direction only at a probability of {confidence:.0%} or more."
    if options := method.get("uncalibrated_for"):
        flags = prose_list([f"--{option}" for option in options])
        yield f"Its calibration did not cover series prepared with {flags}."
    yield "Its probabilities are not a test."
