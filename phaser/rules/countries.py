"""Country codes, and the shape of each country's postal codes."""

from typing import NamedTuple


class Country(NamedTuple):
    alpha2: str
    alpha3: str
    postal_code: str


_BY_SHAPE = {
    r"\d{3}": "IS/ISL FO/FRO",
    r"\d{4}": "AT/AUT AU/AUS BD/BGD BE/BEL BG/BGR CH/CHE CY/CYP DK/DNK GE/GEO HU/HUN LI/LIE "
    "MK/MKD NO/NOR NZ/NZL PH/PHL TN/TUN ZA/ZAF",
    r"\d{5}": "BA/BIH CR/CRI DE/DEU DZ/DZA EE/EST EG/EGY ES/ESP FI/FIN FR/FRA ID/IDN IT/ITA "
    "KE/KEN KR/KOR LK/LKA MA/MAR MC/MCO ME/MNE MX/MEX MY/MYS PE/PER PK/PAK RS/SRB TH/THA "
    "TR/TUR UA/UKR UY/URY",
    r"\d{6}": "BY/BLR CN/CHN CO/COL EC/ECU NG/NGA RO/ROU RU/RUS SG/SGP",
    r"\d{3} ?\d{2}": "CZ/CZE GR/GRC SE/SWE SK/SVK",
    r"\d{3} ?\d{3}": "IN/IND",
    r"\d{3}-?\d{4}": "CL/CHL JP/JPN",
    r"\d{3}(?:-?\d{2,3})?": "TW/TWN",
    r"\d{2}-\d{3}": "PL/POL",
    r"\d{4}-\d{3}": "PT/PRT",
    r"\d{4} ?[A-Z]{2}": "NL/NLD",
    r"\d{5}-?\d{3}": "BR/BRA",
    r"\d{5}(?:-\d{4})?": "PR/PRI SA/SAU US/USA",
    r"\d{5}(?:\d{2})?": "IL/ISR",
    r"\d{5,6}": "VN/VNM",
    r"(?:HR-)?\d{5}": "HR/HRV",
    r"(?:L-)?\d{4}": "LU/LUX",
    r"(?:LT-)?\d{5}": "LT/LTU",
    r"(?:LV-)?\d{4}": "LV/LVA",
    r"(?:SI-)?\d{4}": "SI/SVN",
    r"[A-Z]{3} ?\d{4}": "MT/MLT",
    r"\d{4}|[A-Z]\d{4}[A-Z]{3}": "AR/ARG",
    r"[A-Z]\d[A-Z] ?\d[A-Z]\d": "CA/CAN",
    r"(?:[A-Z]\d{2}|D6W) ?[A-Z0-9]{4}": "IE/IRL",
    r"[A-Z]{1,2}\d[A-Z0-9]? ?\d[A-Z]{2}|GIR ?0AA": "GB/GBR",
}

# By both of each country's codes.
COUNTRIES = {
    code: Country(codes[:2], codes[3:], shape)
    for shape, countries in _BY_SHAPE.items()
    for codes in countries.split()
    for code in codes.split("/")
}
