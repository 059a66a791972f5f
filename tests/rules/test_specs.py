import ipaddress

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser import Contract, Step
from phaser.rules.countries import COUNTRIES

# Each spec's good texts, then its bad ones.
EXAMPLES = {
    "EMAIL": (["a@b.c", "o'n+x@a-b.example.org"], ["a@b", "a@b..c", "a@-b.c", "é@b.c", "a@b.c "]),
    "url": (["http://localhost:80/x", "ftp://a.b/é"], ["http://a b", "file://ab", "http:///x"]),
    "ipv4_address": (["0.0.0.0", "255.01.2.3"], ["1.2.3", "1.2.3.256", "1.2.3.4/8", "١.2.3.4"]),
    "ipv6_address": (["::", "1::", "::ffff:1.2.3.4"], ["1::2::3", "1:2:3:4:5:6:7", ":::", "::g"]),
    "mac_address": (["00:1a:2B:3c:4d:5e", "00-11-22-33-44-55"], ["001122334455", "0:1:2:3:4:5"]),
    "phone": (["(202) 555-0143", "+44 (0)20 7946 0958", "1234"], ["123", "12--34", "555 x12"]),
    "swift_bic": (["ABCDDEFF", "abcddeff500"], ["ABCD12FF", "ABCDDEFF5"]),
    "isbn": (["0-306-40615-2", "978 0 306 40615 7", "080442957x"], ["0306406153", "306406152"]),
    "vin": (["1M8GDM9AXKP042788", "1m8-gdm9a xkp042788"], ["1M8GDM9A1KP042788", "I" * 17]),
    "credit_card": (["4111 1111-1111 1111", "0" * 13], ["4111111111111112", "0" * 12, "0" * 20]),
    "iban": (["GB82WEST12345698765432", "no9386011117947"], ["GB83WEST12345698765432"]),
    "iban[deu]": (["DE89370400440532013000"], ["GB82WEST12345698765432", "DE8937040044053201"]),
    "zip[USA]": (["12345", "12345-6789"], ["123456789", "1234"]),
    "Postal_Code[gb]": (["SW1A 1AA", "m11ae"], ["SW1A", "12345"]),
    "postal_code[CA]": (["K1A 0B1"], ["K1A 0BB"]),
    "postal_code[AR]": (["1425", "C1425ABC"], ["1425x", "xC1425ABC"]),
}


def passing(spec, texts):
    contract = Contract("c", steps=[Step("col_vals_within_spec", columns="x", spec=spec)])
    validation = contract.validate(pl.DataFrame({"x": texts}))
    assert validation.steps[0].evaluated
    return validation.get_sundered_data()["x"].to_list()


@pytest.mark.parametrize("spec", EXAMPLES)
def test_examples(spec):
    good, bad = EXAMPLES[spec]
    assert passing(spec, [*good, *bad, "", None, good[0] + "\n"]) == good


def test_every_country_has_a_usable_shape():
    countries = {country.postal_code: country.alpha3 for country in COUNTRIES.values()}
    assert not any(passing(f"zip[{code}]", ["?"]) for code in countries.values())


def is_ipv6(text):
    try:
        return bool(ipaddress.IPv6Address(text).version)
    except ValueError:
        return False


@given(st.lists(st.lists(st.sampled_from(["1", "ab", "", "1.2.3.4"]), max_size=9), min_size=1))
def test_ipv6_agrees_with_python(groups):
    texts = [":".join(parts) for parts in groups]
    assert passing("ipv6", texts) == list(filter(is_ipv6, texts))


@pytest.mark.parametrize("spec", ["zip", "zip[XX]", "zip[]", "iban[US]", "iban[XYZ]", "email[US]"])
def test_unknown_specs_are_refused(spec):
    with pytest.raises(ValueError, match=r"country|not known|not a spec"):
        Step("col_vals_within_spec", columns="x", spec=spec)
