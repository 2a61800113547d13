"""Tables laid out as publishers, instruments and programs write them, with generated values.

Each gives its text, the values of the columns that it must have, and its first time and step. A
name that starts with `~` need only be part of the column's; `~` alone allows any name.
"""

import json

import numpy as np
import pandas as pd

N = 48
A, B, C = (np.random.default_rng(0).normal(size=(3, N)) + np.array([[20], [60], [1000]])).round(2)
DAYS, HOURS, MONTHS = (pd.date_range("2021-03-01", periods=N, freq=f) for f in ("D", "h", "MS"))
DAILY, HOURLY = ("2021-03-01", 1, "day"), ("2021-03-01T00:00:00", 3600, "second")
MONTHLY, UTC = ("2021-03-01", 1, "month"), ("2021-03-01T00:00:00Z", 3600, "second")


def rows(pattern, times=HOURS, comma=False):
    numbers = [[str(n).replace(".", ",") if comma else n for n in column] for column in (A, B, C)]
    cells = zip(range(N), times, *numbers, strict=True)
    return "".join(
        pattern.format(i=i, n=i + 1, t=t, unix=t.value // 10**9, a=a, b=b, c=c) + "\n"
        for i, t, a, b, c in cells
    )


LAYOUTS = {
    "data logger with four header lines": (
        '"TOA5","Field","CR1000","4711","CR1000.Std.32","CPU:met.CR1","123","Hourly"\n'
        '"TIMESTAMP","RECORD","AirT_Avg","RH"\n"TS","RN","Deg C","%"\n"","","Avg","Smp"\n'
        + rows('"{t:%Y-%m-%d %H:%M:%S}",{i},{a},{b}'),
        {"AirT_Avg": A, "RH": B},
        HOURLY,
    ),
    "river gauge with a row of formats": (
        "# Provisional data\n#\n# TS parameter Description\n"
        "agency_cd\tsite_no\tdatetime\t1_00060_00003\t1_00060_00003_cd\n5s\t15s\t20d\t14n\t10s\n"
        + rows("GOV\t01646500\t{t:%Y-%m-%d}\t{c}\tA", DAYS),
        {"1_00060_00003": C},
        DAILY,
    ),
    "satellite climate with a marked header": (
        "-BEGIN HEADER-\nDaily data at one point\nDates (month/day/year): 03/01/2021 through "
        "04/17/2021\nLocation: Latitude  52.5   Longitude 13.4\nT2M   Temperature at 2 Meters (C)\n"
        "-END HEADER-\nYEAR,DOY,T2M,RH2M\n" + rows("{t:%Y},{t:%j},{a},{b}", DAYS),
        {"T2M": A, "RH2M": B},
        DAILY,
    ),
    "oscilloscope with settings in pairs": (
        "Model,MDO3024\nFirmware Version,1.26\n\nWaveform Type,ANALOG,\nHorizontal Units,s,s\n"
        "Sample Interval,0.001,0.001\nRecord Length,48,48\nProbe Attenuation,10,10\n"
        "Vertical Offset,0,0\nVertical Scale,1,2\nLabel,,\nTIME,CH1,CH2\n" + rows("{i}e-3,{a},{b}"),
        {"CH1": A, "CH2": B},
        (0, 0.001, "number"),
    ),
    "spectrometer with keys and no names": (
        "TITLE,sample 7\nDATA TYPE,KINETICS\nXUNITS,SECONDS\nYUNITS,ABSORBANCE\nFIRSTX,0\n"
        "LASTX,47\nNPOINTS,48\nXYDATA\n" + rows("{i},{a}") + "\n[Comments]\nOperator,AB\nGain,2\n",
        {"x2": A},
        (0, 1, "number"),
    ),
    "molecular dynamics log": (
        "LAMMPS (2 Aug 2023)\nunits lj\nCreated 4000 atoms\nrun 4700\n"
        "Per MPI rank memory allocation (min/avg/max) = 3.2 | 3.2 | 3.2 Mbytes\n"
        "   Step          Temp          E_pair         Press\n"
        + rows("  {i}00   {a}   -{b}   {c}")
        + "Loop time of 1.2 on 1 procs for 4700 steps with 4000 atoms\n\nPair | 0.9 | 0.9 | 75.1\n",
        {"Temp": A, "E_pair": -B, "Press": C},
        (0, 100, "number"),
    ),
    "collective variables with directives": (
        "#! FIELDS time phi psi\n#! SET min_phi -pi\n#! SET max_phi pi\n" + rows(" {i}.0 {a} {b}"),
        {"~": A},
        (0, 1, "number"),
    ),
    "station with units and a provisional end": (
        "Hilltop\nLocation: 450900E 207200N, Lat 51.761 Lon -1.262, 63 metres amsl\n"
        "Estimated data is marked with a * after the value.\n"
        "   yyyy  mm   tmax    rain\n              degC      mm\n"
        + rows("   {t:%Y}  {t.month:2}   {a}   {b}*", MONTHS).rstrip()
        + "  Provisional\n",
        {"tmax": A, "rain": B},
        MONTHLY,
    ),
    "weather service with an end-of-row mark": (
        "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;eor\n"
        + rows("        433;{t:%Y%m%d%H};    3;  {a};  {b};eor"),
        {"TT_TU": A, "RF_TU": B},
        HOURLY,
    ),
    "names in a comment under a table of stations": (
        "# SOURCE: a weather institute\n# STN   LON(east)   LAT(north)  NAME\n"
        "# 260   5.180   52.100   Centre\n# TG : Daily mean temperature\n#\n"
        "# STN,YYYYMMDD,   TG,   UG\n\n" + rows("  260,{t:%Y%m%d},  {a},  {b}", DAYS),
        {"TG": A, "UG": B},
        DAILY,
    ),
    "statistics office with facts above": (
        '"Title","Output index"\n"CDID","K222"\n"PreUnit",""\n"Unit","index"\n'
        '"Release date","12-05-2025"\n"Next release","13 June 2025"\n"Important notes",\n'
        + rows('"{t:%Y %b}","{a}"', MONTHS).upper(),
        {"~": A},
        MONTHLY,
    ),
    "central bank with rows of facts under the names": (
        '"Series Description","Ten years","Two years"\n"Unit:","Percent","Percent"\n'
        '"Multiplier:","1","1"\n"Currency:","NA","NA"\n"Time Period","Y10","Y02"\n'
        + rows("{t:%Y-%m},{a},{b}", MONTHS),
        {"Y10": A, "Y02": B},
        MONTHLY,
    ),
    "places over quantities": (
        ",Oslo,,Bern\ndate,temp,wet,temp\n" + rows("{t:%Y-%m-%d},{a},{b},{c}", DAYS),
        {"Oslo temp": A, "~wet": B, "Bern temp": C},
        DAILY,
    ),
    "analytics with comments and a total": (
        "# ----------\n# All traffic\n# 20210301-20210417\n# ----------\n\nDay Index,Users\n"
        + rows('{t.month}/{t.day}/{t:%y},"{c:,}"', DAYS)
        + f',"{C.sum():,.2f}"\n',
        {"Users": C},
        DAILY,
    ),
    "power market with intervals": (
        '"MTU (CET/CEST)","Day-ahead Price [EUR/MWh]","Currency"\n'
        + rows('"{t:%d.%m.%Y %H:%M} - {t:%d.%m.%Y %H}:59","{b}","EUR"'),
        {"Day-ahead Price [EUR/MWh]": B},
        HOURLY,
    ),
    "German logger with a device block": (
        "Gerät;Logger 175\nSeriennummer;40123456\nMinimum;17,2;55,1\nMaximum;23,0;63,4\n\n"
        "Nr.;Datum;Uhrzeit;Temperatur [°C];Feuchte [%rF]\n"
        + rows("{n};{t:%d.%m.%Y};{t:%H:%M:%S};{a};{b}", comma=True),
        {"Temperatur [°C]": A, "Feuchte [%rF]": B},
        HOURLY,
    ),
    "database table drawn with bars": (
        "    day     | orders | revenue\n------------+--------+---------\n"
        + rows(" {t:%Y-%m-%d} |  {a} |  {c}", DAYS)
        + "(48 rows)\n",
        {"orders": A, "revenue": C},
        DAILY,
    ),
    "forecast service in nested JSON": (
        json.dumps(
            {
                "latitude": 52.5,
                "hourly_units": {"time": "iso8601", "temp": "°C"},
                "hourly": {"time": list(HOURS.strftime("%Y-%m-%dT%H:%M")), "temp": A.tolist()},
            }
        ),
        {"temp": A},
        HOURLY,
    ),
    "metrics as pairs of Unix time and text": (
        '{"status": "success", "data": {"result": [{"metric": {"job": "api"}, "values": ['
        + rows('[{unix}, "{a}"],').rstrip(",\n")
        + "]}]}}",
        {"~": A},
        HOURLY,
    ),
    "solar model with a legend below": (
        "Latitude (decimal degrees):\t45.000\nLongitude (decimal degrees):\t8.000\nSlope: 30 deg.\n"
        "\n\ntime,G(i),T2m\n"
        + rows("{t:%Y%m%d:%H%M},{c},{a}")
        + "\nG(i): Global irradiance on the plane of the array (W/m2)\nT2m: 2-m air temperature\n",
        {"G(i)": C, "T2m": A},
        HOURLY,
    ),
}
