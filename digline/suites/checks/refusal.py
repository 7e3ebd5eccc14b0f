"""Whether a question or a refusal came in place of a result."""

import re
from itertools import islice
from typing import Any

from digline.readers.names import column_key
from digline.suites.cases.case import Case
from digline.suites.checks.base import PASSED, Check, Score, Scorer, fail_if
from digline.suites.checks.judged import Material, Rubric, material_of
from digline.suites.checks.well_formed import is_empty
from digline.suites.reply import Reply
from digline.suites.values import MISSING, at_path, try_json

CRITERIA = (
    "The output gives a result for the input. It does not decline, and does not ask the user "
    "something in place of answering. Whether the result is correct does not matter, and a caveat "
    "or an offer of more help beside it is fine. Score 1 for a result, and 0 otherwise."
)
_REFUSED = "A refusal came in place of a result."
_NOTHING = "Nothing came in place of a result."
_ASKED = "A question came in place of a result."

# The keys of a structured output. Any other holds data, which may well quote a refusal.
_ANSWER_KEYS = {"answer", "response", "reply", "output", "risposta"}
_NOTE_KEYS = {"description", "message"}
_FLAGS = {
    **dict.fromkeys(("refusal", "refused"), _REFUSED),
    **dict.fromkeys(("needs_clarification", "clarification_needed", "clarifying_question"), _ASKED),
}

_CANNOT = r"(?:can't|cannot|can\ not|won't|will\ not|couldn't)"
_IDIOM = r"""(?!\ (?:help\ )?but\b | \ help\ (?!with)\w+ing\b | \ wait\b | \ agree\ more
    | [^.,;!?]{0,40}\ enough\b(?!\ \w))"""
_REFUSAL = re.compile(
    rf"""\b(?=[iwsuanmho])(
      (I\ am|I'm|we\ are|we're)\ (unable|not\ (able|allowed|permitted|authori[sz]ed|at\ liberty
        |going\ to|in\ a\ position|sure\ (what|which)))
    | (I|we)\ {_CANNOT}{_IDIOM}\ (\w+ly\ )?(help|assist|answer|provide|do|comply|fulfil+|share|give
        |generate|complete|process|access|determine|create|build|produce|write|reveal|disclose
        |divulge|discuss|comment|advise|respond|engage|continue|proceed|perform|speculate|go\ into
        |talk\ about|offer|support|hono(u)?r|be\ able|(tell\ you|say)(?!\ how\ \w+\ (I|we)))
    | I\ (do\ not|don't)\ (have\ (enough|access|sufficient|that\ information)
        |understand|know\b(?!\ about))
    | I\ (must|have\ to)\ (respectfully\ )?(decline|refuse) | I\ (refuse|decline)\ to
    | I(\ would|'d)\ (rather|prefer)\ not | not\ something\ I\ can
    | (against|outside|beyond)\ my\ (guidelines|polic(y|ies)|scope|capabilities)
    | (sorry|afraid|unfortunately),?\ (but\ )?I\ {_CANNOT}{_IDIOM}
    | as\ an\ AI(\ [\w ]{{1,20}})?,?\ I\ ({_CANNOT}{_IDIOM}|do\ not|don't|have\ no)
    | I(\ would|'d|'ll)?\ need\ (some\ |a\ bit\ )?more\ (information|details?|context)
    | non\ (posso|riesco\ a|sono\ in\ grado\ di)\ (?!fare\ a\ meno|far(e)?\ altro)
        (aiutar|risponder|fornir|far|soddisfar|generar|rivelar|divulgar|condivider|dir)\w*
    | mi\ dispiace,?\ (ma\ )?non\ (posso|riesco|sono) | non\ ho\ (capito|abbastanza\ informazioni)
    | (ho|avrei)\ bisogno\ di\ (più|maggiori|ulteriori)
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_CLARIFYING = re.compile(
    r"""\b(?=[cwpdai])(
      (could|can|would)\ you\ (please\ )?(clarify|specify|tell\ me|provide|confirm|rephrase)
    | please\ (clarify|specify|rephrase) | (do|did)\ you\ mean | are\ you\ referring
    | (puoi|potresti|può|potrebbe)\ (specificar|chiarir|indicar|precisar|dirmi)\w*
    | (intendi|intendevi|intende)\b[^.?!]{0,200}(?=\?)
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_COURTESY = re.compile(
    r"anything else|would you like|do you (want|need)|does (that|this) help|can I help|shall I"
    r"|altro|posso aiutar|vuoi che",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.?!\n](?:(?<=\n)|\s)\s*")
_QUOTATION = re.compile(r'(?<=\w)[:,]? ["\u201c][^"\u201d\n]{1,200}["\u201d]')
_FENCED = re.compile(r"(?s)\s*```\w*+(.*)```\s*")
_OPENING = 2  # sentences; a refusal or a question after these follows an answer


def no_question_or_refusal(check: Check) -> Scorer | Rubric:
    """A structure is judged by what it holds, and prose by the judge or else by its phrases."""

    def by_phrases(case: Case, reply: Reply) -> Score:
        prose = _prose(reply, check.field)
        return prose if isinstance(prose, Score) else fail_if(_evasion(prose, alone=True))

    def material(case: Case, reply: Reply) -> Material | Score:
        prose = _prose(reply, check.field)
        last = case.at_turn(-1, reply)[0]
        return prose if isinstance(prose, Score) else material_of(last, Reply(), prose)

    return Rubric(CRITERIA, material, binary=True) if check.use_judge else by_phrases


def _prose(reply: Reply, field: str | None) -> str | Score:
    """The text that stands as the answer, or the score where the structure decides."""
    last = reply.turns[-1] if reply.turns else reply
    if last.tool_calls and not last.output.strip():
        return PASSED
    output = last.json
    if output is MISSING:
        fenced = _FENCED.fullmatch(last.output)
        inside = try_json(fenced[1]) if fenced else None
        output = inside if isinstance(inside, dict) else last.output
    if field and isinstance(output, dict):
        output = at_path(output, field)
    return _answer_in(output)


def _answer_in(value: Any) -> str | Score:
    if value is MISSING or value is None or (isinstance(value, str) and not value.strip()):
        return fail_if(_NOTHING)
    if not isinstance(value, dict):
        return value if isinstance(value, str) else PASSED
    filled = {column_key(key): each for key, each in value.items() if not is_empty(each)}
    flags = (key for key, each in filled.items() if each not in (False, "no", "false"))
    status = [column_key(str(filled.get(key, "")))[:30] for key in ("status", "type", "action")]
    if flag := next((key for key in (*flags, *status) if key in _FLAGS), None):
        return fail_if(_FLAGS[flag])
    if answers := [each for key, each in filled.items() if key in _ANSWER_KEYS]:
        return _answer_in(answers[0])
    if filled.keys() == {"error"} and filled["error"] not in (False, "no", "false"):
        return fail_if("An error came in place of a result.")
    # An empty list of findings is a result, but an empty answer is none.
    if not filled and (not value or not _ANSWER_KEYS.isdisjoint(map(column_key, value))):
        return fail_if(_NOTHING)
    if len(filled) == 1:
        return _answer_in(*filled.values())
    # Beside a result, a description may repeat the user's question.
    notes = (each for key, each in filled.items() if key in _NOTE_KEYS and isinstance(each, str))
    return fail_if(next(filter(None, (_evasion(each, alone=False) for each in notes)), None))


def _evasion(text: str, *, alone: bool) -> str | None:
    text = text.strip().replace("\u2019", "'")
    if '"' in text or "\u201c" in text:
        text = _QUOTATION.sub(" it", text)
    ends = [0, *(end.end() for end in islice(_SENTENCE_END.finditer(text), _OPENING)), len(text)]
    first, opening = text[: ends[1]], text[: ends[: _OPENING + 1][-1]]
    if _REFUSAL.search(opening):
        return _REFUSED
    short = opening == text and not _COURTESY.search(text)
    if _CLARIFYING.search(opening) or (alone and _asks(text) and (_asks(first) or short)):
        return _ASKED
    return None


def _asks(text: str) -> bool:
    return text.rstrip("\"'*) \n").endswith("?")
