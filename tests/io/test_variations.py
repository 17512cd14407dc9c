"""Invented values in the layouts of further producers, by the kind of fault that they invite."""

import numpy as np
import pandas as pd
import pytest

from tests.io.layouts import (
    COUNTS,
    DAYS,
    DECIMAL_YEARS,
    FLAGS,
    HOURS,
    MINUTES,
    MONTHS,
    N,
    X,
    Y,
    check_layout,
    gapped,
    lines,
    marked,
)
from tests.io.reading import noise, read

AGES = (0.1 + 0.05 * N + 0.004 * noise(120, seed=2)).round(3)
DEPTHS = (0.55 * N + 3.3).round(2)
XB, YB = X[::-1], Y[::-1]
BY_MONTH = X.reshape(10, 12).T
NAMES = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"
YEARS = range(2000, 2010)
JITTER = noise(120, seed=3)
BACKWARD = {"time_direction": "backward"}


def stamps(milliseconds, form="%F %T.%f"):
    return (HOURS[9] + pd.to_timedelta(milliseconds, "ms")).strftime(form)


LAYOUTS = {
    # Time that runs backward
    "PANGAEA": (
        lines(
            "/* DATA DESCRIPTION:\nCitation:\tA core (2004)\n"
            "Parameter(s):\tDEPTH, sediment/rock [m]\n"
            "\tAGE [ka BP] (Age) * GEOCODE\nSize:\t240 data points\n*/\n"
            "Depth sed [m]\tAge [ka BP]\tG. ruber δ18O [‰ PDB]\tSST (1-12) [°C]",
            *(DEPTHS, AGES, YB, XB),
            separator="\t",
        ),
        {"G. ruber δ18O [‰ PDB]": Y, "SST (1-12) [°C]": X},
    ),
    "EPICA deuterium": (
        lines(
            "Dome C ice core\n\nColumn 1: Bag number\nColumn 2: Top depth (m)\n"
            "Column 3: EDC3 age scale (years before year 1950)\nColumn 4: dD data\n\n"
            "Bag         ztop          Age         Deuterium    Temperature",
            *(N + 13, DEPTHS, AGES * 1000 // 1, XB - 400, YB),
            separator="      ",
        ),
        {"Deuterium": X - 400, "Temperature": Y},
        BACKWARD,
    ),
    "NGRIP": (
        lines(
            "NGRIP-2 depth (m),Delta O18 (permil),Dust count (ml^-1),GICC05 age (yr b2k),"
            "GICC05 MCE (yr)",
            *(DEPTHS, XB - 60, YB, AGES * 1000 // 1, (N**1.2 / 9).round(2)),
        ),
        {"Delta O18 (permil)": X - 60, "Dust count (ml^-1)": Y},
    ),
    "GISP2 temperature": (
        lines(
            "GISP2 Ice Core\n\nDATA:\n1.  Temperature in central Greenland\n\n"
            "Column 1: Age (thousand years before present)\n"
            "Column 2: Temperature in central Greenland (degrees C)\n\n"
            "    Age      Temperature (C)",
            *(AGES, XB - 50),
            separator="      ",
            foot="\n\n2.  Accumulation rate\n\n    Age      Accumulation\n"
            + lines("", AGES[:40], Y[:40], separator="      "),
        ),
        {"Temperature (C)": X - 50},
        BACKWARD,
    ),
    "CENOGRID": (lines("Tuned time [Ma],d13C,d18O", AGES, YB, XB), {"d13C": Y, "d18O": X}),
    "orbital solution": (
        lines("kyr,ecc,insolation", -N, YB, XB),
        {"ecc": Y, "insolation": X},
        {"time_direction": "forward"},
    ),
    "negative ages": (lines("Time (kyr BP),insolation", N - 20, XB), {"insolation": X}),
    "SISAL": (
        lines(
            "sample_id,depth_sample,interp_age,d18O_measurement",
            N + 7001,
            DEPTHS,
            AGES * 1000 // 1,
            XB,
        ),
        {"d18O_measurement": X},
        BACKWARD,
    ),
    "units below an age": (
        lines(
            "Depth\tAge\tSST\n(cm)\t(cal yr B.P.)\t(degC)",
            N * 2,
            AGES * 1000 // 1,
            XB,
            separator="\t",
        ),
        {"SST": X},
    ),
    "IODP": (
        lines(
            "Exp,Site,Hole,Core,Type,Sect,Offset (cm),Depth CSF-A (m),Bulk density (GRA)",
            *(342, "U1406", "A", N // 10 + 1, "H", N // 5 % 2 + 1, N % 20 * 2.5, N / 40, XB),
        ),
        {"U1406": X},
        BACKWARD,
    ),
    "varves": (lines("depth_mm,year_AD,thickness", DEPTHS, 1995 - N, XB), {"thickness": X}),
    "Bacon": (
        lines(
            "depth\tmin\tmax\tmedian\tmean\tLOI",
            N,
            *(AGES * 1000 // 1 + d for d in (-40, 50, 0, 2)),
            XB,
            separator="\t",
        ),
        {"LOI": X},
        BACKWARD,
    ),
    # Missing codes
    "OMNI": (
        lines(
            "YEAR DOY HR B Np T V",
            *(HOURS.year, HOURS.day_of_year, HOURS.hour, marked(Y, 999.9), marked(X, 999.99)),
            *(marked(COUNTS * 400, "9999999."), marked(COUNTS * 2, "9999.")),
            separator=" ",
        ),
        {"B": gapped(Y), "Np": gapped(X), "T": gapped(COUNTS * 400), "V": gapped(COUNTS * 2)},
    ),
    "CDAWeb": (
        lines(
            "# A magnetometer\nEPOCH                   BX_GSE  BY_GSE\n"
            "dd-mm-yyyy hh:mm:ss.ms  nT  nT",
            *(
                (MINUTES + pd.Timedelta("11D")).strftime("%d-%m-%Y %T.000"),
                marked(X, "-1.00000E+31"),
                Y,
            ),
            separator="  ",
            foot="#\n# Key Parameter and Survey data",
        ),
        {"BX_GSE": gapped(X), "BY_GSE": Y},
    ),
    "NetCDF fill": (
        lines("time,sst,tas", DAYS, marked(X, "9.96921e+36"), marked(Y, "1e+20")),
        {"sst": gapped(X), "tas": gapped(Y)},
    ),
    "ISD-Lite": (
        lines(
            "",
            *(HOURS.strftime("%Y %m %d %H"), marked(COUNTS, -9999), marked(COUNTS + 9900, -9999)),
            separator="  ",
        ),
        {"column 5": gapped(COUNTS), "column 6": gapped(COUNTS + 9900)},
    ),
    "HURDAT": (
        lines("date,wind,pressure", DAYS, marked(COUNTS // 4, -99), marked(COUNTS + 790, -999)),
        {"wind": gapped(COUNTS // 4), "pressure": gapped(COUNTS + 790)},
    ),
    "two codes in a column": (
        lines("date,ozone", DAYS, [*X[:40], -9999, -99.99, *X[42:]]),
        {"ozone": gapped(X)},
    ),
    "mostly codes": (
        lines("date,snow,air", DAYS, np.where(N < 90, -999.9, X), np.where(N < 70, 9999, Y)),
        {"snow": np.where(N < 90, np.nan, X), "air": np.where(N < 70, np.nan, Y)},
    ),
    "short codes": (
        lines(
            "date,anomaly,rain",
            DAYS,
            marked((Y / 5 - 1).round(2), -9.99),
            marked((Y / 5).round(2), -9.9),
        ),
        {"anomaly": gapped((Y / 5 - 1).round(2)), "rain": gapped((Y / 5).round(2))},
    ),
    "a code beside skewed flows": (
        lines("date;flow", DAYS, marked(np.exp(2 * Y - 5).round(), "-99,0"), separator=";").replace(
            ".", ","
        ),
        {"flow": gapped(np.exp(2 * Y - 5).round())},
    ),
    "ICARTT": (
        lines(
            "16, 1001\nA team\nA laboratory\nOzone\nA campaign\n1, 1\n2023, 01, 02, 2023, 02, 01\n"
            "1\n"
            "Start_UTC, seconds\n2\n1, 1\n-9999, -9999\nO3, ppbv\nNO, ppbv\n0\nStart_UTC, O3, NO",
            *(N + 43200, marked(X, -9999), Y),
            separator=", ",
        ),
        {"O3": gapped(X), "NO": Y},
    ),
    "a stated code": (
        lines("# Missing value: -200\ndate,level", DAYS, marked(COUNTS, -200)),
        {"level": gapped(COUNTS)},
    ),
    # Headers, second tables and time across
    "KNMI": (
        lines(
            "# SOURCE: A weather service\n# STN   LON(east)  LAT(north)  ALT(m)  NAME\n"
            "# 260   5.180   52.100   1.90  A town\n# T : Temperature (in 0.1 degrees Celsius)\n#\n"
            "# STN,YYYYMMDD,   HH,    T,    P\n",
            *("  260", HOURS.strftime("%Y%m%d"), HOURS.hour + 1, COUNTS, COUNTS + 9900),
            separator=",  ",
        ),
        {"T": COUNTS, "P": COUNTS + 9900},
    ),
    "Berkeley Earth": (
        lines(
            "% Land averages\n%\n% Estimated mean: 8.6 +/- 0.05\n%\n"
            "%          Monthly          Annual\n"
            "% Year, Month,  Anomaly, Unc.\n ",
            *(MONTHS.year, MONTHS.month, X, Y),
            separator="    ",
        ),
        {"Anomaly": X, "Unc.": Y},
    ),
    "CPC oscillation": (
        lines(
            f"SEA LEVEL PRESS\n  ANOMALY\n\nYEAR {NAMES}",
            YEARS[:9],
            *BY_MONTH[:, :9],
            separator="  ",
        )
        + "2009  "
        + "  ".join(map(str, X[108:112]))
        + "-999.9" * 8
        + "\n"
        + lines(
            f"\nSEA LEVEL PRESS\n  STANDARDIZED DATA\n\nYEAR {NAMES}",
            YEARS,
            *Y.reshape(10, 12).T,
            separator="  ",
        ),
        {"value": np.where(N < 112, X, np.nan)},
    ),
    "a short last year": (
        lines("      " + NAMES.title(), YEARS[:9], *BY_MONTH[:, :9], separator="  ")
        + "2009  "
        + "  ".join(map(str, X[108:112])),
        {"value": np.where(N < 112, X, np.nan)},
    ),
    "FAOSTAT": (
        lines(
            "Area Code,Area,Item,Unit," + ",".join(f"Y{year},Y{year}F" for year in 1901 + N),
            *([2, 3], ["Land A", "Land B"], "Wheat", "t"),
            *(cell for pair in zip(X, Y, strict=True) for cell in (pair, "A")),
        ),
        {"Land A": X, "Land B": Y},
    ),
    "DataBank": (
        lines(
            "Country Name,Country Code,Series Name,"
            + ",".join(f"{year} [YR{year}]" for year in 1901 + N),
            *(
                ["Land A", "Land B"],
                ["AAA", "BBB"],
                "Output",
                *zip(marked(X, ".."), Y, strict=True),
            ),
            foot=",,\n,,\nData from database: Indicators,,\nLast Updated: 01/02/2024,,",
        ),
        {"Land A": gapped(X), "Land B": Y},
    ),
    "months in German": (
        lines(
            "Jahr;Jan;Feb;Mär;Apr;Mai;Jun;Jul;Aug;Sep;Okt;Nov;Dez", YEARS, *BY_MONTH, separator=";"
        ),
        {"value": X},
    ),
    "water years": (
        lines(
            "Water Year,Oct,Nov,Dec,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Total",
            YEARS,
            *BY_MONTH,
            BY_MONTH.sum(0).round(2),
        ),
        {"value": X},
    ),
    "seasons by year": (
        lines("Year,DJF,JFM,FMA,MAM,AMJ,MJJ,JJA,JAS,ASO,SON,OND,NDJ", YEARS, *BY_MONTH),
        {"value": X},
    ),
    "months by initial": (lines("Year,J,F,M,A,M,J,J,A,S,O,N,D", YEARS, *BY_MONTH), {"value": X}),
    "BEA": (
        lines(
            "Line,Name," + ",".join(f"{1950 + n // 4}:Q{n % 4 + 1}" for n in N),
            [1, 2],
            ["Goods", "Services"],
            *zip(X, Y, strict=True),
        ),
        {"Goods": X, "Services": Y},
    ),
    "CAMELS forcing": (
        lines(
            "  46.84\n 353.00\n2260093113\nYear Mnth Day Hr\tDayl(s)\tPRCP(mm/day)",
            *(DAYS.strftime("%Y %m %d 12"), X, Y),
            separator="\t",
        ),
        {"Dayl(s)": X, "PRCP(mm/day)": Y},
    ),
    "Solinst": (
        lines(
            "Serial_number:\n2012345\nProject ID:\nWell\nLocation:\nField\nLEVEL\nUNIT: m\n"
            "Offset: 0.000000 m\n"
            "TEMPERATURE\nUNIT: °C\nDate,Time,ms,LEVEL,TEMPERATURE",
            *(HOURS.strftime("%m/%d/%Y,%I:%M:%S %p"), 0, X, Y),
        ),
        {"LEVEL": X, "TEMPERATURE": Y},
        {"date_order": "mdy"},
    ),
    "Sea-Bird": (
        lines(
            "* Sea-Bird SBE37 Data File:\n# nquan = 4\n# name 0 = timeJ: Julian Days\n"
            "# name 1 = tv290C: Temperature\n# name 2 = sal00: Salinity\n# name 3 = flag\n"
            "# bad_flag = -9.990e-29\n*END*",
            *((100 + N / 24).round(6), marked(X, "-9.990e-29"), Y, "0.000e+00"),
            separator="    ",
        ),
        {"column 2": gapped(X), "column 3": Y},
    ),
    "yfinance": (
        lines("Price,Close,Volume\nTicker,ABC,ABC\nDate,,", DAYS, X, COUNTS),
        {"Close": X, "Volume": COUNTS},
    ),
    "Bundesbank": (
        lines(
            ",BBK01.ST0304,BBK01.ST0304_FLAGS\n,Money market rate,\nDecimals,2,\n"
            "Time format code,P1M,\nunit,% p.a.,\n"
            "unit multiplier,0,\nlast update,2024-01-02 10:00:00,",
            *(MONTHS.strftime("%Y-%m"), marked(X, "."), marked([""] * 120, "No value available")),
        ),
        {"BBK01.ST0304": gapped(X)},
    ),
    "ABS": (
        lines(
            ",Employed,Unemployed\nUnit,000,000\nSeries Type,Trend,Trend\nFrequency,Month,Month\n"
            "Collection Month,1,1\n"
            "Series Start,Jan-2000,Jan-2000\nNo. Obs,120,120\nSeries ID,A84423127L,A84423113X",
            *(MONTHS.strftime("%b-%Y"), X, Y),
        ),
        {"A84423127L": X, "A84423113X": Y},
    ),
    # Columns that are no series, and false breaks
    "DWD hourly": (
        lines(
            "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;eor",
            *("   44", HOURS.strftime("%Y%m%d%H"), 3 + 4 * (N > 80), marked(X, -999), Y, "eor"),
            separator=";",
        ),
        {"TT_TU": gapped(X), "RF_TU": Y},
    ),
    "Meteo-France": (
        lines(
            "NUM_POSTE;NOM_USUEL;LAT;LON;AAAAMMJJ;RR;QRR;TN;QTN",
            *(
                1014002,
                "A TOWN",
                46.2,
                5.6,
                DAYS.strftime("%Y%m%d"),
                Y,
                1 + 8 * FLAGS,
                X,
                1 + FLAGS,
            ),
            separator=";",
        ),
        {"RR": Y, "TN": X},
    ),
    "TAO": (
        lines("YYYYMMDD HHMM SST Q", DAYS.strftime("%Y%m%d 1200"), X, 2 + FLAGS, separator=" "),
        {"SST": X},
    ),
    "ERDDAP": (
        lines(
            "time,sea_water_temperature,sea_water_temperature_qc_agg,"
            "sea_water_temperature_qc_tests,z\nUTC,degree_Celsius,,,m",
            *(HOURS.strftime("%FT%TZ"), X, 1 + 2 * FLAGS, 21111 + 200 * FLAGS, 0.0),
        ),
        {"sea_water_temperature": X},
    ),
    "HOBO": (
        lines(
            '"Plot Title: Pond"\n"#","Date Time, GMT-05:00","Temp, °F (LGR S/N: 1)",'
            '"Coupler Detached (LGR S/N: 1)","End Of File (LGR S/N: 1)"',
            *(N + 1, HOURS.strftime("%m/%d/%y %I:%M:%S %p"), X, ["Logged", *[""] * 119], ""),
            foot="121,01/06/23 11:14:09 PM,,,Logged",
        ),
        {"Temp, °F (LGR S/N: 1)": X},
        {"date_order": "mdy"},
    ),
    "CR10X": (
        lines("", 101, 2023, HOURS.day_of_year, (HOURS.hour + 1) * 100, marked(X, -6999), Y),
        {"column 5": gapped(X), "column 6": Y},
    ),
    "TOMST": (
        lines("", N, HOURS.strftime("%Y.%m.%d %H:%M"), 4, X, Y, 202, 0, separator=";"),
        {"column 4": X, "column 5": Y},
    ),
    "Shiller": (
        lines(
            "Date,P,Date Fraction,Rate GS10",
            (MONTHS.year + MONTHS.month / 100).round(2),
            X,
            DECIMAL_YEARS,
            Y,
        ),
        {"P": X, "Rate GS10": Y},
    ),
    "IERS": (
        lines(
            "MJD;Year;Month;Day;Type;x_pole;LOD",
            N + 59946,
            DAYS.strftime("%Y;%m;%d"),
            "final",
            X,
            Y,
            separator=";",
        ),
        {"x_pole": X, "LOD": Y},
    ),
    "light curve": (
        lines(
            "TIME,TIMECORR,CADENCENO,SAP_FLUX,SAP_QUALITY",
            (131.5 + N * 0.020434).round(6),
            (0.001 + N * 1e-6).round(7),
            N + 1105,
            X,
            128 * FLAGS,
        ),
        {"SAP_FLUX": X},
    ),
    "MetaTrader": (
        lines(
            "<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>,<VOL>",
            "ABC",
            1,
            MINUTES.strftime("%Y%m%d"),
            MINUTES.hour * 10000 + MINUTES.minute * 100,
            X,
            COUNTS,
        ),
        {"<CLOSE>": X, "<VOL>": COUNTS},
    ),
    "settlement periods": (
        lines(
            "SETTLEMENT_DATE,SETTLEMENT_PERIOD,ND",
            DAYS[N // 48].strftime("%d-%b-%Y"),
            N % 48 + 1,
            X,
        ),
        {"ND": X},
        {"time_column": "none"},
    ),
    "FluView": (
        lines(
            "PERCENTAGE OF VISITS\nREGION TYPE,REGION,YEAR,WEEK,% WEIGHTED ILI,AGE 0-4",
            "National",
            "X",
            2016 + N // 52,
            N % 52 + 1,
            X,
            COUNTS,
        ),
        {"% WEIGHTED ILI": X, "AGE 0-4": COUNTS},
    ),
    "local and universal time": (
        lines(
            "Date Local,Time Local,Date GMT,Time GMT,ozone",
            HOURS.strftime("%F,%R"),
            (HOURS + pd.Timedelta("6h")).strftime("%F,%R"),
            X,
        ),
        {"ozone": X},
    ),
    "a second time in another unit": (
        lines(
            "Yr,Mn,Excel,CO2",
            MONTHS.year,
            MONTHS.month,
            (MONTHS - pd.Timestamp("1899-12-16")).days,
            X,
        ),
        {"CO2": X},
    ),
    # Headbands and wearables
    "OpenBCI": (
        lines(
            "%OpenBCI Raw EXG Data\n%Number of channels = 2\n%Sample Rate = 250 Hz\n"
            "%Board = Cyton\n"
            "Sample Index, EXG Channel 0, EXG Channel 1, Other, Timestamp, Marker Channel,"
            " Timestamp (Formatted)",
            *(
                (N + 200) % 256 * 1.0,
                X,
                Y,
                192.0,
                1672650000 + N // 30 * 0.12 + N % 30 // 10 / 1000,
                0.0,
            ),
            stamps(N // 30 * 120 + N % 30 // 10),
            separator=", ",
        ),
        {"EXG Channel 0": X, "EXG Channel 1": Y},
    ),
    "BrainFlow": (
        lines(
            "",
            (N + 200) % 256 * 1.0,
            X,
            Y,
            (1672650000 + N // 12 * 0.048 + N % 12 * 2e-5).round(6),
            0.0,
            separator="\t",
        ),
        {"column 2": X, "column 3": Y},
    ),
    "muse-lsl in packets": (
        lines(
            "timestamps,TP9,AF7,Marker0",
            (1672650000 + N / 256 + 0.015 * JITTER[N // 12]).round(3),
            X,
            Y,
            0,
        ),
        {"TP9": X, "AF7": Y},
    ),
    "Sensor Logger": (
        lines(
            "time,seconds_elapsed,z,y",
            1672650000 * 10**9 + N * 10**7 + (JITTER * 9e5).astype(int),
            (N / 100 + JITTER * 9e-4).round(6),
            X,
            Y,
        ),
        {"z": X, "y": Y},
    ),
    "stamps in whole seconds": (
        lines("Time,PPG,EDA", stamps((N + 10) // 25 * 1000, "%T"), X, Y),
        {"PPG": X, "EDA": Y},
    ),
    "GENEActiv": (
        lines(
            "Device Type,GENEActiv\nDevice Model,1.1\nMeasurement Frequency,100 Hz\n"
            "Start Time,2023-01-02 09:00:00:000\n\n"
            "Sensor type,MEMS x,MEMS y\nRange,-8 to 8,-8 to 8\nResolution,0.0039,0.0039\n"
            "Units,g,g\nAdditional information,,",
            *([stamp[:-3] for stamp in stamps(N * 10, "%F %T:%f")], X, Y),
        ),
        {"MEMS x": X, "MEMS y": Y},
    ),
    "MetaWear": (
        lines(
            "epoc (ms),timestamp (+0100),elapsed (s),x-axis (g)",
            1672650000000 + N // 3 * 30,
            [s[:-3] for s in stamps(N // 3 * 30, "%FT%H.%M.%S.%f")],
            N // 3 * 30 / 1000,
            X,
        ),
        {"x-axis (g)": X},
    ),
    "Shimmer": (
        lines(
            '"sep=\t"\nS_Timestamp_Unix_CAL\tS_GSR_Range_CAL\tS_GSR_Conductance_CAL\t\n'
            "ms\tno_units\tuS\t",
            1672650000000 + N * 7.8125,
            2,
            X,
            "",
            separator="\t",
        ),
        {"S_GSR_Conductance_CAL": X},
    ),
    "Arduino": (
        lines("millis,pulse", np.sort(N * 2 + JITTER / 2 + 500).astype(int), COUNTS),
        {"pulse": COUNTS},
    ),
    "Unicorn": (
        lines(
            "EEG 1,EEG 2,Battery Level,Counter,Validation Indicator", X, Y, 93.333, N + 1, 1 - FLAGS
        ),
        {"EEG 1": X, "EEG 2": Y},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_read_right_or_asks_for_the_options_that_do(save, layout):
    check_layout(save, *LAYOUTS[layout])


@pytest.mark.parametrize("name", ["YBP", "Time (Ga)", "cal_BP", "Years before 1950"])
def test_an_age_counts_back_if_its_name_says_so(save, name):
    check_layout(save, lines(f"proxy,{name}", XB, AGES), {"proxy": X})


@pytest.mark.parametrize("name", ["gasage", "AICC2012 (ka)", "Chronology (cal ka)", "GICC05"])
def test_what_may_be_an_age_is_asked_about(save, name):
    check_layout(save, lines(f"{name},proxy", AGES, XB), {"proxy": X}, BACKWARD)


@pytest.mark.parametrize("code", [-9, 9.999, -999.25, -8888, -9998, -32768, -3.4028235e38])
def test_further_codes_are_missing(save, code):
    check_layout(save, lines("date,level", DAYS, marked(Y - 3, code)), {"level": gapped(Y - 3)})


def test_minus_nine_is_a_value_among_other_negative_ones(save):
    values = marked(X - 20, -9)
    check_layout(save, lines("date,change", DAYS, values), {"change": values})


def test_a_stated_code_can_be_kept(save):
    values = marked(X, -1)
    path = save(lines("# Missing value: -1\ndate,level", DAYS, values))
    read(path).assert_values({"level": gapped(X)})
    read(path, missing="none").assert_values({"level": values})


def test_what_resembles_a_flag_or_an_age_may_be_neither(save):
    text = lines("age_days,spin,core,weight", N, 2 * FLAGS - 1, COUNTS, X)
    check_layout(save, text, {"spin": 2 * FLAGS - 1, "core": COUNTS, "weight": X})


def test_short_trials_are_no_packets(save):
    text = lines("time,EEG", (N % 40 / 1000 + N // 40 / 4).round(3), X)
    assert read(save(text)).spans() == [(0, 40), (40, 40), (80, 40)]


def test_numbered_columns_are_no_years(save):
    text = lines(",".join(f"X{n}" for n in range(1, 1921)), *noise(1920, 40))
    assert len(read(save(text)).values) == 1920


def test_a_pause_between_packets_is_a_break(save):
    seconds = 1672650000 + N // 12 * 0.048 + N % 12 * 2e-5 + 5 * (N >= 60)
    assert read(save(lines("timestamp,EEG", seconds, X))).spans() == [(0, 60), (60, 60)]
