"""What the name of a column says, in English and Italian, as `column_key` spells it."""

import re
from functools import lru_cache

from digline.readers.names import column_key
from digline.runs.direction import SCORE_WORDS, implied_direction, is_known_word, word_set, words_of
from digline.runs.spelling import without_remark

# Of several columns with one meaning, the earliest name here wins.
ROLES = {
    "case_id": "caseid test_id test_case_id example_id question_id query_id sample_id item_id "
    "id_caso caso_id case caso test_case id identificativo row_id uid uuid case_name test_name",
    "run": "run_name esecuzione",
    "check": "metric metric_name check_name scorer evaluator criterion assertion metrica "
    "controllo criterio verifica",
    "sample": "repeat repetition rep epoch trial attempt repeat_index sample_index ripetizione "
    "campione tentativo",
    "status": "verdict passed pass pass_fail correct is_correct esito superato corretto verdetto "
    "outcome stato success",
    "score": "grade punteggio voto",
    "threshold": "pass_threshold soglia",
    "direction": "direzione",
    "predicted": "prediction pred predicted_label predicted_class y_pred previsione predizione "
    "previsto prevista predetto predetta etichetta_prevista classe_prevista",
    "label": "true_label true_class y_true gold_label expected_label expected_class human_label "
    "etichetta etichetta_attesa classe_attesa expected ground_truth groundtruth truth gold target "
    "atteso attesa valore_atteso verita",
    "field": "field_name campo nome_campo",
    "retrieved": "retrieved_ids retrieved_doc_ids retrieved_context_ids retrieved_docs "
    "retrieved_documents retrieved_chunks retrieved_chunk_ids recuperati",
    "relevant": "relevant_ids relevant_id relevant_doc_ids reference_context_ids relevant_docs "
    "relevant_documents relevant_chunks relevant_chunk_ids gold_docs gold_doc_ids expected_docs "
    "expected_doc_ids qrels rilevanti",
    "group": "category segment slice gruppo categoria",
    "cluster": "cluster_id",
    "cost": "cost_usd cost_eur total_cost costo costo_usd costo_eur",
    "latency": "latency_s latency_sec latency_seconds latency_ms duration_s duration_ms "
    "response_time_s response_time_ms latenza latenza_s latenza_ms",
    "date": "measured_on measured_at run_date evaluated_at timestamp datetime created_at data "
    "data_ora",
    "judge_sample": "",
    "confirmation": "",
}
FIELDS = {
    "input": "user_input question query inputs domanda richiesta",
    "context": "contexts retrieved_contexts retrieval_context contesto",
    "expected": "expected_output expected_answer reference reference_answer risposta_attesa "
    "correct_answer gold_answer true_answer ground_truth_answer ground_truths targets",
    "output": "actual_output response answer completion risposta outputs model_output model_answer "
    "model_response generated_answer actual_answer",
    "reason": "explanation rationale judge_reason reasoning justification motivazione motivo "
    "spiegazione",
    "error": "error_message errore",
}
LATENCY_UNITS = {"latency_s": 1.0, "latency_ms": 0.001}
"""What `columns` takes in place of `latency`, to give the unit in seconds."""

# Each of these counts as the last word of a name.
SYSTEMS = word_set(
    "model provider variant experiment run system agent llm version config configuration pipeline "
    "method approach strategy retriever engine backend deployment checkpoint modello variante "
    "esperimento sistema versione motore"
)
CHECKS = word_set("name key metric evaluator dimension aspect criteria eval nome")
INPUTS = word_set(
    "q question questions query input prompt instruction problem request message text task"
)
IDS = word_set("id qid idx index no nr number name file filename key codice numero")
COUNTERS = word_set("id idx index no nr num number name numero")
"""These follow the word that says what is counted, as in `turn_index`."""
TURNS = word_set("turn turno")
COLLECTIONS = word_set("""
    dataset subset benchmark suite subject conversation dialogue dialog doc document page
    conversazione documento pagina""")
DIVISIONS = word_set("list step task split file type topic section scenario")
"""These divide the cases where their inputs differ, and may otherwise name systems."""
LISTS = word_set("results details cases rows samples tests examples evaluations risultati casi")
AGREEMENTS = word_set("ok correct is match matches accuracy score pass passed corretto")
REPEATS = word_set("seed iteration iter try round replicate idx index n timestamp ts iterazione")
RANKS = word_set("rank ranking position pos posizione")
PREDICTIONS = word_set(
    "predicted prediction pred got detected extracted previsto prevista predetto predetta estratto "
    "estratta"
)
TRUTHS = word_set("expected true gold truth target correct actual label atteso attesa")
HUMAN_TRUTHS = TRUTHS | word_set("human manual checked verified right reference corretto corretta")
"""These say which of two like columns is the label, and are too vague to make a pair."""
_REMARKS = {
    **dict.fromkeys(word_set("ai ia llm model modello bot system sistema ocr output"), "system"),
    **dict.fromkeys(PREDICTIONS, "predicted"),
    **dict.fromkeys(TRUTHS | word_set("ground_truth corretto corretta"), "expected"),
    "actual": "actual",
    "target": "target",
}
PAIRED_SIDES = (
    *(("predicted", truth) for truth in ("expected", "actual", "target")),
    *((given, truth) for given in ("system", "actual") for truth in ("expected", "target")),
    ("system", "actual"),
    (None, "expected"),
    ("predicted", None),
)
"""The values of `side_in_remark` that make a prediction and its truth, from the surest."""

_PASSAGES = word_set("""
    doc docs document documents chunk chunks passage passages source sources page pages article
    articles url urls hits documenti fonti pagine passaggi""")
_RETRIEVED = word_set("retrieved hits top ranked returned found recuperati recuperate trovati")
_RELEVANT = word_set("relevant gold golden expected true truth correct attesi attese rilevanti")
_OF_A_LIST = word_set("id ids k ground list")
_RETRIEVAL_METRIC = re.compile(
    r"mrr|ndcg|reciprocal_rank|hit_(rate|at)|^recall($|_at|_?\d)|(context|retriev)\w*_(recall|hit)"
)
_CORRECTNESS = word_set("ok correct match matches pass passed corretto judge")

_METRICS = word_set("""
    faithfulness relevance relevancy correctness accuracy similarity precision recall f1 fmeasure
    groundedness helpfulness coherence fluency conciseness completeness consistency clarity
    factuality truthfulness harmlessness safety quality politeness usefulness adherence mrr ndcg
    bleu sacrebleu chrf meteor rouge rougel rougelsum bertscore bleurt toxicity hallucination
    hallucinations bias harmfulness maliciousness perplexity wer accuratezza correttezza pertinenza
    rilevanza fedelta coerenza completezza chiarezza qualita utilita tossicita allucinazione
    allucinazioni professionalism empathy grounding appropriateness naturalness informativeness
    honesty concision""")
_METRIC_PHRASES = re.compile(
    "exact_match|noise_sensitivity|string_present|task_completion|edit_distance|context_utilization"
    "|reciprocal_rank"
)
# These describe the case or the rule, whatever metric they are of.
_NOT_RESULTS = word_set("""
    expected should gold target min max minimum maximum threshold soglia weight count num n atteso
    confidence confidenza probability cache cached""")
_FAULTS = word_set("""
    error errors err exception exceptions traceback failure failures fail fails failed issues
    problems violations mistakes errore errori eccezione problemi""")
# A client's own records hold such scores, and a retriever's are no measure of quality.
_OTHER_SCORES = word_set("""
    credit credito fico lead customer cliente patient paziente candidate candidato health risk
    rischio top""")
_OF_A_RETRIEVER = re.compile(r"(top|best)_?\d?_(similarity|sim|distance)(_score)?")
_METADATA = word_set("""
    id ids qid uuid guid hash digest sha commit idx seed token tokens length len chars characters
    words bytes time timestamp ts duration latency elapsed runtime ttft ms s sec secs seconds
    milliseconds minutes cost usd eur temperature version stated lunghezza caratteri parole tempo
    durata latenza costo versione""")
_SETTINGS = SYSTEMS | word_set("""
    index date datetime at on created updated start end started finished url link path file filename
    name branch build environment env author reviewer annotator tester owner project dataset session
    trace data ora""")
_WHO_OR_WHEN = re.compile(
    r"((checked|reviewed|verified|approved|audited|tested|label+ed|annotated|rated|graded|scored"
    r"|evaluated|entered|created|updated|signed(_off)?)_by|(controllato|verificato|rivisto"
    r"|approvato|valutato)_da|initials|checker|approver|label+er|rater|revisore"
    r"|((review|test|run)_)?(week|month|quarter|year|sprint|batch|settimana|mese|trimestre|anno"
    r"|lotto)(_(no|nr|number|of|ending))?)(_\d+)?"
)
_MEASURED_IN = word_set("""
    count counts used usage total taken spent in out input output utc avg per est estimated""")
_TEXT = word_set("""
    note notes comment comments remark remarks reason reasons reasoning explanation justification
    rationale description details message text answer response output prompt nota commento commenti
    descrizione testo""")
_COMMON = word_set("""
    a and at of the to with is has di del della e tone style format voice language length context
    contextual semantic tool call task goal citation citations instruction instructions json schema
    tools args arguments route routing category intent action source sources keyword keywords
    retrieval summary brand policy decision rubric tono stile formato lingua risposta""")

_ALIASES = [
    (alias, meaning)
    for meaning, aliases in (FIELDS | ROLES).items()
    for alias in (meaning, *aliases.split())
]
_MEANINGS = dict(_ALIASES)
_RESULT_ROLES = ("score", "status", "predicted", "label")
_RANKS = {alias: rank for rank, (alias, _) in enumerate(_ALIASES)}
_ASKS = re.compile(
    "(has|is|contains|includes|mentions|valid|correct|right|within|under)_|(on|in)_time$"
)
_SCALE = re.compile(r"_([01]_?to_?(5|10|100)|out_of_(5|10|100))$")
STATED_SCALE = re.compile(
    r"[(\[] ?(?:scal[ea]:? )?"
    r"(?:(?:da )?(?P<low>-\d\d?|[01]) ?(?:[-\u2013\u2014]|\.\.|to|a)|out of|su|/)"
    r" ?(?P<high>[1-9]\d{0,2})(?: (?:scale|points|punti|stars|stelle))? ?[,;:)\]]",
    re.IGNORECASE,
)
"""A remark such as `(1-5)` or `(out of 10)`."""
_MODE = re.compile(r"\(mode=\w+\)$")
_IDENTIFIER = re.compile(r"(?!.*(?:\d{5}|@\D))[A-Za-zÀ-ÿ0-9_./:@=()\[\]#+-]{1,64}")


@lru_cache(maxsize=4096)
def bare_key(name: str) -> str:
    """`column_key` of a name without the remark in brackets at its end.

    The remark stays where it tells the two columns of a pair apart, as in `Rent (expected)`.
    """
    whole, bare = column_key(name[:200]), column_key(without_remark(name[:200]))
    marks_a_side = whole.removeprefix(f"{bare}_") in PREDICTIONS | TRUTHS - AGREEMENTS
    return whole if marks_a_side and _MEANINGS.get(bare) not in _RESULT_ROLES else bare


def side_in_remark(name: str) -> str | None:
    """The side of a pair that the brackets at the end of a name give, as in `Rent (AI)`."""
    return _REMARKS.get(column_key(name.removeprefix(without_remark(name))))


def meaning_of(name: str) -> str | None:
    """The role or the payload field that a column's name stands for, as in `Punteggio (0-1)`."""
    return _MEANINGS.get(column_key(name[:200])) or _MEANINGS.get(bare_key(name))


def rank_of(name: str) -> tuple[int, bool]:
    """Sorts the names for one meaning, from the surest."""
    return _RANKS.get(bare_key(name), len(_RANKS)), without_remark(name) != name


def last_word(name: str, passing_over: frozenset[str] = frozenset()) -> str:
    """The word that says what a column holds: `model` in `judge_model_2`."""
    words = [word for word in bare_key(name).split("_") if not word.isdigit()]
    return ([word for word in words if word not in passing_over] or words or [""])[-1]


def names_metadata(name: str) -> bool:
    """Whether a name is that of an id, a length or a time, which are never results."""
    key = bare_key(name)
    first = key.partition("_")[0]
    if _ASKS.match(key):
        return False
    return (
        last_word(name, _MEASURED_IN) in _METADATA
        or first in ("id", "tempo", "durata", "lunghezza")
        or bool(re.search(r"(word|char|character)_count|grade_level|^(row_)?index$", key))
    )


def names_setting(name: str) -> bool:
    """Whether a name is that of a model, a date or a place, unless it stands over scores."""
    return last_word(name) in _SETTINGS and not _ASKS.match(bare_key(name))


def names_who_or_when(name: str) -> bool:
    """Whether the whole of a name says who checked a row or when, as `Week` does."""
    return bool(_WHO_OR_WHEN.fullmatch(column_key(name[:200])))


def names_state(name: str) -> bool:
    """Whether a name is that of a status, such as `payment_status`."""
    return last_word(name) in ("status", "stato", "state")


def names_system(name: str) -> bool:
    """Whether a name is that of the system under test, such as `model_name`."""
    return last_word(name, frozenset({"name", "id", "nome"})) in SYSTEMS


def names_ranking(name: str) -> bool:
    """Whether a name is that of what was retrieved, such as `top_hits` or `retrieved_pages`."""
    return meaning_of(name) == "retrieved" or _names_passages(name, _RETRIEVED)


def names_relevant(name: str) -> bool:
    """Whether a name is that of what should be retrieved, such as `expected_sources`."""
    return meaning_of(name) == "relevant" or _names_passages(name, _RELEVANT)


def _names_passages(name: str, markers: frozenset[str]) -> bool:
    words = {word.rstrip("0123456789") for word in bare_key(name).split("_")} - _OF_A_LIST - {""}
    return bool(words & markers and words & _PASSAGES and words <= markers | _PASSAGES)


def names_retrieval(name: str) -> bool:
    """Whether a check's name says that it measures retrieval, as `context_recall` does."""
    return bool(_RETRIEVAL_METRIC.search(bare_key(name)))


def names_correctness(name: str) -> bool:
    """Whether a check's name says that it judges the answer itself, unlike `json_valid`."""
    return names_metric(name) or not _CORRECTNESS.isdisjoint(words_of(name))


def names_faults(name: str) -> bool:
    """Whether a name is that of what went wrong, such as `exception` or `failure_reason`."""
    words = bare_key(name).split("_")
    return _NOT_RESULTS.isdisjoint(words) and not _FAULTS.isdisjoint(words)


def names_bad_items(name: str) -> bool:
    """Whether a name is that of a list such as `hallucinated_ids` or `missing_facts`."""
    what, _, last = bare_key(name).rpartition("_")
    is_list = last.endswith("s") and last not in _TEXT | (_METADATA - {"ids", "words"})
    return is_list and implied_direction(what) == "lower"


def names_verdict(name: str) -> bool:
    """Whether a name could stand over a judge's words, such as `hallucination_eval`."""
    judged = last_word(name) in ("verdict", "eval", "evaluation", "judgment", "judgement", "esito")
    return names_metric(name) or names_score(name) or (judged and _may_name_result(name))


def names_text(name: str) -> bool:
    """Whether a name is that of free text, such as `judge_comment`."""
    return last_word(name) in _TEXT


def names_metric(name: str) -> bool:
    """Whether a name has a word that only evaluations use, such as `faithfulness`."""
    words = {word if word in _METRICS else word.rstrip("0123456789") for word in words_of(name)}
    return _may_name_result(name) and bool(
        words & _METRICS or _METRIC_PHRASES.search(bare_key(name))
    )


def names_score(name: str) -> bool:
    """Whether a name calls its column a score: `tone_score`, `feedback.tone`, `error_rate`."""
    words = words_of(name)
    return (
        _may_name_result(name)
        and _OTHER_SCORES.isdisjoint(words)
        and (
            not SCORE_WORDS.isdisjoint(words)
            or (len(words) > 1 and words[0] == "feedback")
            or bool(_SCALE.search("_".join(words)))
            or ("rate" in words and implied_direction(name) is not None)
        )
    )


def names_quality(name: str, *, anywhere: bool) -> bool:
    """Whether a name ends in a word for something good or bad, as `json_valid` does, or has one."""
    ending = last_word(name, frozenset({"at", "k", "free", "ratio", "value", "result"}))
    return (
        _may_name_result(name)
        and (
            _OTHER_SCORES.isdisjoint(words_of(name))
            or ending in AGREEMENTS - SCORE_WORDS - {"match"}
        )
        and implied_direction(name if anywhere else ending) is not None
    )


def _may_name_result(name: str) -> bool:
    words = bare_key(name).split("_")
    described = names_metadata(name) and words[0] not in ("scores", "feedback")
    described = described or bool(_OF_A_RETRIEVER.fullmatch(bare_key(name)))
    return not described and _NOT_RESULTS.isdisjoint(
        words[:-1] if "expected" in words[1:] else words
    )


def check_name(name: str) -> str:
    """The check that a column stands for, so that `Answer Relevancy (0-1)` is spelt one way."""
    key, bare = bare_key(name), without_remark(name)
    is_own = is_free_text(bare if STATED_SCALE.search(name) else name)
    if re.search(r"[./@]", bare) or key in SCORE_WORDS or is_own:
        return name
    mode = _MODE.search(name.lower())
    return key + (mode[0] if mode else "")


def is_free_text(name: str) -> bool:
    """Whether a check's name could say something about a client: no identifier, no stock phrase.

    Examples
    --------
    >>> [is_free_text(name) for name in ("brand_voice", "Answer Relevancy", "Names Dr Rossi")]
    [False, False, True]
    """
    if _IDENTIFIER.fullmatch(name):
        return False
    words = words_of(name)
    return not words or not all(
        word in _COMMON or word in _METRICS or is_known_word(word) for word in words
    )


def has_own_key(name: str) -> bool:
    """Whether a path such as `scores.rossi` has a key that may be a client's data."""
    return not all(map(is_stock_name, without_remark(name).split(".")[1:]))


def is_stock_name(name: str) -> bool:
    """Whether a name is made of nothing but our own words, so that a log may hold it."""
    return bool(meaning_of(name)) or not is_free_text(" ".join(words_of(name)) + " ")
