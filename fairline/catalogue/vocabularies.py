"""The EU's lists of themes, frequencies and languages, by the codes that end their IRIs."""

from functools import cache

THEMES = {
    "AGRI": "Agriculture, fisheries, forestry and food",
    "ECON": "Economy and finance",
    "EDUC": "Education, culture and sport",
    "ENER": "Energy",
    "ENVI": "Environment",
    "GOVE": "Government and public sector",
    "HEAL": "Health",
    "INTR": "International issues",
    "JUST": "Justice, legal system and public safety",
    "REGI": "Regions and cities",
    "SOCI": "Population and society",
    "TECH": "Science and technology",
    "TRAN": "Transport",
}
FREQUENCIES = {
    "CONT": "Continuous",
    "HOURLY": "Hourly",
    "DAILY_2": "Twice a day",
    "DAILY": "Daily",
    "WEEKLY_2": "Twice a week",
    "WEEKLY": "Weekly",
    "BIWEEKLY": "Every two weeks",
    "MONTHLY_2": "Twice a month",
    "MONTHLY": "Monthly",
    "BIMONTHLY": "Every two months",
    "QUARTERLY": "Quarterly",
    "ANNUAL_3": "Three times a year",
    "ANNUAL_2": "Twice a year",
    "ANNUAL": "Yearly",
    "BIENNIAL": "Every two years",
    "TRIENNIAL": "Every three years",
    "QUINQUENNIAL": "Every five years",
    "DECENNIAL": "Every ten years",
    "IRREG": "Irregular",
    "NEVER": "Never",
    "UNKNOWN": "Unknown",
}


@cache
def languages() -> dict[str, str]:
    """The EU's codes are ISO 639-3 in capitals. These are the languages that also have a two-letter code."""
    from pycountry import languages as iso

    return {one.alpha_3.upper(): one.name for one in sorted(iso, key=lambda one: one.name) if hasattr(one, "alpha_2")}
