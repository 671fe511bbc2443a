"""Strings that some YAML reader takes for something else when they are written carelessly."""

from hypothesis import strategies as st

TRAPS = [
    *("1e3", "08", "0o14", "1234567e8", "0x1F", "0b11", "1_000", "+1", "-1", ".5", "1.", "-.5e+3"),
    *("12:30:45", "190:20:30.15", "2001-12-14", "2001-12-14T21:59:43Z", "0", "007", "_1", "e3"),
    *("y", "Y", "n", "N", "yes", "NO", "on", "Off", "true", "False", "TRUE", "yEs"),
    *("null", "Null", "NULL", "~", "", ".inf", "-.Inf", ".NaN", "inf", "nan", "Infinity"),
    *(
        "<<",
        "=",
        "-",
        "- a",
        "?",
        "? a",
        ":",
        "a:",
        "a: b",
        "a:b",
        "a #b",
        "a#b",
        "#a",
        "---",
        "...",
    ),
    *("--- a", "[a]", "{a}", "a, b", "*a", "&a", "!a", "!!str", "|", ">", "%a", "@a", "`a", "'a'"),
    *('"a"', "a'b", 'a"b', "a\\b", "\\n", " a", "a ", "a  b", "\ta", "a\tb", "a\t", "./a", "../a"),
    *("a\n", "a\n\n", "\na", "\n", "a\nb", " a\nb", "a\n b", "a \nb", "a\n ", "a\n \n", "a\n\tb"),
    *("a\n\n\nb\n", "a\n#b", "#a\nb", "a\n---\nb", "a\n...\n", "a\r\nb", "a\r", "a\n\t\n"),
    *("\x00", "\x1b[0m", "\x7f", "a\x85b", "a\u2028b", "a\u2029\nb", "\ufeffa", "\xa0", "\uffff"),
    *("\ta\nb", "\u2028a\nb"),
    *("é", "日本語", "🙂", "a\n🙂", "\u0661\u0662", "k" * 1100, "é" * 249, "a " * 300 + "b"),
]

texts = st.one_of(
    st.sampled_from(TRAPS),
    st.text(max_size=12),
    st.text("01eE.+-_xob:", max_size=6),
    st.text("ay$/ \n\t#:-'\"", max_size=8),
)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=15,
)


def typed(value):
    """Python has True == 1, which would hide a change of type."""
    if isinstance(value, dict):
        return {key: typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [typed(inner) for inner in value]
    if isinstance(value, float | int) and abs(value) >= 2**53:
        return float(value)
    return (value, isinstance(value, bool))


def bare_words(rng, count):
    """Words that may stand without quotes, most of them nearly numbers."""
    words = [
        word for word in TRAPS if word.isascii() and word.replace("_", "").strip("+-.").isalnum()
    ]
    words += ["12:30:45", "~", "1e19", "1e400", "-0.0", "0b-1", "0o-1", "+0x1F", "9" * 19, "9" * 25]
    words += ["".join(rng.choices("0018_.+-exob", k=rng.randint(2, 6))) for _ in range(count)]
    unfit = (".inf", ".nan")
    return [w for w in words if w.lower().strip("+-") not in unfit and w[:3] not in ("---", "...")]
