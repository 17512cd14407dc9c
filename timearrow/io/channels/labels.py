"""The type of a channel from its label, for formats that declare none, such as EDF and tables."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

# Tried in turn on a label's words, so that "EEG EKG1-REF" is an ECG. A number may follow each.
_WORDS = {
    "ecg": r"e[ck]g[a-z]{0,3}",
    "eog": r"[hvlrisb]?eog[a-z]?|[lr]oc|(left|right) ?eye",
    "emg": r"[a-z]?emg[a-z]?|chin|[lr]?leg|submental",
    "resp": r"resp[a-z]*|breath[a-z]*|(air|c)?flow|nasal|therm(istor)?|cannula|snor[a-z]+"
    r"|thor[a-z]*|chest|abd[a-z]*|effort",
    "temperature": r"temp(erature)?",
    "gsr": r"gsr|eda|scr",
    "bio": r"s[ap]o2|osat|plet[a-z]*|ppg|bvp|pulse|hr|pr|heart ?rate|a?bp|(et)?co2|bio",
    "misc": r"aux|ergo?|misc|dc|acc(el[a-z]*)?|acc[xyz]|gyro[a-z]*|photic|photo(diode)?|ibi|bursts"
    r"|suppr|battery|counter|interpolated|quality|cq|impedance|pos(ition)?|light|sound|audio|mic"
    r"|analog|digital|validation",
    "seeg": r"seeg",
    "ecog": r"ecog",
    "exg": r"exg",
    "eeg": r"eeg",
}
_NAMED = {kind: re.compile(rf"\b({words})\d*\b") for kind, words in _WORDS.items()}
BODY_TYPES = ("ecg", "eog", "emg")

# Places in the 10-05 system (Oostenveld and Praamstra 2001), and the ears and mastoids.
_ROWS = "fp|afp|aff?|ff[ct]|fcc?|ftt?|ccp|ttp|cpp?|tpp?|ppo|poo?|oi|cb"
_PLACE = rf"({_ROWS}|[ftcpoinam])(z|10|[1-9])h?"
_ELECTRODE = re.compile(rf"(raw |pol )?{_PLACE}( ?{_PLACE}| (ref|le|ar|avg?))?( u?v)?( \d+)?")
# F1 and T2 may be anything in a table. Fp1 and Cz hardly can, and C3 is at least usual in EEG.
_DISTINCTIVE = re.compile(rf"(raw )?(({_ROWS})\d|({_ROWS}|[fcpo])z)")
_USUAL = re.compile(r"(raw )?([fcp][34]|[fp][78]|t[3-8]|o[12])(?!\d)")
_NUMBERED = re.compile(r"([a-z]{0,4}|channel|electrode) ?\d{1,3}[a-z]?( ref)?")
_ECG_LEAD = re.compile(r"(lead )?(i{1,3}|ml ?i{1,3}|av[rlf]|v[1-6]?|mcl[1-6]?)")
_SURE_LEAD = re.compile(r"(lead )?(iii?|ml ?i{1,3}|av[rlf])")
_INSTRUMENT = re.compile(r"(hlc|chpi|sclk)\d+( \d+)?|(sys ?)?clock|time ?stamps?")
_TRIGGER = re.compile(
    r"(status|trig(ger)?s?|stim?|(event[ _]?)?markers?|events?|[be]df annotations)[ _]?\d*",
    re.IGNORECASE,
)
_MICROVOLTS = ("uv", "µv", "μv", "microvolts")


@lru_cache(4096)
def _words(label: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", label.lower()))


@lru_cache(4096)
def type_named_in(label: str) -> str | None:
    """The type that a word of the label spells out. `exg` is a lead that may be put anywhere."""
    return next((kind for kind, words in _NAMED.items() if words.search(_words(label))), None)


def checked_type(declared: str, label: str) -> str:
    """Converters write EEG for every channel that nobody told them about, even one named ECG."""
    named = type_named_in(label)
    return named if declared == "eeg" and named in BODY_TYPES else declared


def is_trigger(channel: str) -> bool:
    return _TRIGGER.fullmatch(channel.strip(" .")) is not None


def is_instrument(label: str) -> bool:
    """Whether a recording's channel holds a clock or the position of the head."""
    return _INSTRUMENT.fullmatch(_words(label)) is not None


def types_from_labels(
    labels: Sequence[str],
    units: Sequence[str | None],
    rates: Sequence[float | None],
    *,
    is_recording: bool,
) -> list[str]:
    """A type for each of an input's channels, which are judged together.

    A table gets types only if it is plainly physiological, since `flow`, `T1` and `EOG` also name
    a river, a sensor and a share.
    """
    words = [_words(label) for label in labels]
    kinds = [type_named_in(label) for label in labels]
    if any(map(_SURE_LEAD.fullmatch, words)) and is_recording:
        kinds = [
            k or ("ecg" if _ECG_LEAD.fullmatch(w) else None)
            for k, w in zip(kinds, words, strict=True)
        ]
    if is_recording or _is_eeg_table(words, kinds):
        signatures = [(rate, (unit or "").lower()) for rate, unit in zip(rates, units, strict=True)]
        kinds = _with_cap(words, kinds, signatures, is_recording)
    elif not _is_physiological_table(words, kinds):
        return ["misc"] * len(labels)
    return settle_exg([kind or "misc" for kind in kinds])


def settle_exg(types: list[str]) -> list[str]:
    """BioSemi's EXG leads are extras beside a cap, but OpenBCI calls the cap itself EXG."""
    exg = "misc" if "eeg" in types else "eeg"
    return [exg if kind == "exg" else kind for kind in types]


def _with_cap(
    words: list[str],
    kinds: list[str | None],
    signatures: list[tuple[float | None, str]],
    is_recording: bool,
) -> list[str | None]:
    """Electrodes are EEG, and so are unknown channels that have their rate and unit."""
    kinds = list(kinds)
    has_e3 = any(re.match(r"e3\b", word) for word in words)
    for index, (word, (_, unit)) in enumerate(zip(words, signatures, strict=True)):
        if kinds[index] is None and _ELECTRODE.fullmatch(word) and _may_be_volts(unit):
            kinds[index] = "eeg"
    cap = {signature for signature, kind in zip(signatures, kinds, strict=True) if kind == "eeg"}
    unknown = [index for index, kind in enumerate(kinds) if kind is None]
    numbered = [index for index in unknown if _NUMBERED.fullmatch(words[index])]
    if not cap:
        found = Counter(signatures[i] for i in numbered if signatures[i][1] in _MICROVOLTS)
        cap = {signature for signature, _ in found.most_common(1)}
    for index in unknown if is_recording else numbered:
        if signatures[index] in cap:
            kinds[index] = "eeg"
    for index in unknown:
        # Sleep laboratories call the leads beside the eyes E1 and E2. A net goes on to E3.
        if cap and not has_e3 and re.match(r"e[12]\b", words[index]):
            kinds[index] = "eog"
    return kinds


def _may_be_volts(unit: str) -> bool:
    return not unit or unit.endswith(("v", "volts"))


def _is_eeg_table(words: list[str], kinds: list[str | None]) -> bool:
    electrodes = [word for word in words if _ELECTRODE.fullmatch(word)]
    distinctive = sum(bool(_DISTINCTIVE.match(word)) for word in electrodes)
    usual = distinctive + sum(bool(_USUAL.match(word)) for word in electrodes)
    if "eeg" in kinds or distinctive >= 3 or usual == len(words):
        return True
    known = len(electrodes) + sum(kind is not None for kind in kinds)
    has_body = any(kind in BODY_TYPES for kind in kinds)
    return 2 * known >= len(words) and (distinctive >= 2 or (usual > 0 and has_body))


def _is_physiological_table(words: list[str], kinds: list[str | None]) -> bool:
    plain = sum(bool(k or _NUMBERED.fullmatch(w)) for k, w in zip(kinds, words, strict=True))
    is_sure = any(kind in (*BODY_TYPES, "exg", "seeg", "ecog") for kind in kinds)
    return is_sure and 3 * plain >= len(words)
