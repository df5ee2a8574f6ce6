"""Classification of compound headings, such as ``Patient no.`` or ``fu_months``, by their tokens."""

import re
import string
from collections.abc import Collection
from enum import Enum, auto
from functools import lru_cache


def _parse_tokens(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ID = _parse_tokens("id ids no nr num number code name identifier barcode uuid uid guid key idx index label")
_CONNECTIVES = _parse_tokens("at of to in on from since after before per until by and is has")

_PATIENT = _parse_tokens(
    "patient patients subject subjects subj donor donors individual individuals indiv participant "
    "participants person volunteer proband animal mouse mice rat pig dog monkey macaque pair pairs pairing "
    "twin litter household cow sheep horse rabbit patienten paciente case pid ptid patid patno usubjid mrn"
)
# These need an ID token: pT is a tumour stage, and a family may be a taxon.
_WEAK_PATIENT = _parse_tokens("pt pat ind host family fam sibling infant child mother fish plant bird")
_PATIENT_QUALIFIERS = _parse_tokens(
    "study unique original orig origin of anon anonymized anonymised deidentified initials matched bcr source "
    "clinical biological human sample characteristics factor value"
)

_BATCH = _parse_tokens(
    "batch batches site centre center plate run lane chip beadchip slide cohort platform lab laboratory "
    "hospital clinic institution institute flowcell plex tmt itraq sentrix instrument scanner sequencer "
    "machine operator technician study dataset tss"
)
# These need a process token: KIT and SET are genes, and most dates are clinical.
_WEAK_BATCH = _parse_tokens("kit lot pool set date day year")
_PROCESS = _parse_tokens(
    "scan scanning processing processed extraction hybridization hybridisation hyb sequencing seq library "
    "prep preparation acquisition collection recruitment enrollment enrolment assay analysis experiment "
    "reagent measurement injection isolation array rna dna ms"
)
_NON_BATCH = _parse_tokens(
    "tumor tumour biopsy primary metastatic metastasis metastases met anatomic anatomical body disease "
    "cancer lesion resection infection relapse recurrence organ tissue skin swab surgical surgery germinal "
    "binding cleavage phosphorylation mutation integration splice days months years time age admitted"
)

_TIME_UNITS = _parse_tokens("time times day days week weeks month months mo mos year years yr yrs duration")
_ENDPOINTS = _parse_tokens(
    "os pfs dfs rfs dss dmfs efs pfi dfi drfs mfs css bcss ttp ttr tte survival surv followup follow fu fup"
)
_EVENTS = _parse_tokens(
    "event events censor censored censoring censorship cens dead death died deceased alive vital mortality"
)
_WEAK_EVENTS = _parse_tokens(
    "relapse relapsed recurrence recurred progression progressed metastasis metastases bcr"
)
_STATUS = _parse_tokens("status stat indicator ind flag outcome")
_ENDPOINT_QUALIFIERS = _parse_tokens(
    "overall free up last contact disease specific distant local any biochemical cancer patient observed"
)

_CLINICAL = _parse_tokens(
    "age sex gender bmi weight bodyweight height stage staging grade grading diagnosis diagnosed smoking "
    "smoker cigarettes pack gleason ecog karnofsky mmse moca braak apache sofa tnm ajcc figo breslow nodes "
    "nodal lymph systolic diastolic pressure waist onset menopause menopausal therapy treatment treated "
    "chemotherapy chemo radiotherapy radiation surgery dose dosage response purity cellularity ploidy "
    "diabetes hypertension comorbidity comorbidities charlson severity status race ethnicity education "
    "parity gestational pregnancies histology invasion debulking stay admission icu pulse timepoint visit "
    "nottingham prognosis performance ejection circumference pugh edss yob"
)
# Clinical only in a compound heading: tumor_volume, heart_rate.
_QUANTITIES = _parse_tokens(
    "volume vol size diameter thickness depth burden score scores rate count counts load temperature "
    "mass index fraction percent percentage pct level levels value concentration conc"
)
_BODY = _parse_tokens(
    "tumor tumour tumors tumours lesion lesions node body heart liver prostate brain hippocampal infarct "
    "clinical pathologic pathological mitotic mutation mutational viral risk pain symptom symptoms fibrosis "
    "meld pasi necrosis residual respiratory birth blast blasts proliferation stromal prognostic disease"
)
# Laboratory values. An assay may measure the same analytes.
_ANALYTES = _parse_tokens(
    "psa ki ldh crp cea afp ca hba hb hgb wbc rbc plt esr egfr gfr alt ast ldl hdl bnp inr fev fvc tmb kps "
    "ipi npi sbp dbp bp lvef glucose cholesterol triglycerides creatinine albumin bilirubin hemoglobin "
    "haemoglobin platelet platelets insulin"
)
_ANALYTE_QUALIFIERS = _parse_tokens(
    "level levels percent percentage pct index score count value fasting baseline preop preoperative "
    "pretreatment ng mg mmol mmhg"
)
_UNITS = _parse_tokens("kg g u cm mm ml dl l cc m mmhg hours hrs")
_QUALIFIERS = _parse_tokens(
    "positive pos negative neg examined involved total max maximum mean largest initial first prior "
    "previous pre post current primary blood serum plasma length history group category class type "
    "adjuvant neoadjuvant hormone hormonal histologic histological er pr her t n p c sample sampling "
    "alcohol use hospital fat path hip cycles e dx ps ii sum child date observation units"
)
# Laboratory values that contain a digit, and are not gene symbols.
_NUMBERED_HEADINGS = _parse_tokens("hba1c fev1")
_OPEN_PREFIXES = (("age", "at"), ("history", "of"), ("number", "of"), ("clinical",), ("clin",))
_OPEN_SUFFIXES = _parse_tokens("days weeks months years yrs status stage grade mmhg")

_TRIGGERS = (
    _PATIENT | _BATCH | _TIME_UNITS | _ENDPOINTS | _EVENTS | _WEAK_EVENTS | _CLINICAL | _BODY | _ANALYTES
) | _OPEN_SUFFIXES
_CLINICAL_VOCABULARY = (
    (_TRIGGERS - _BATCH | _ID | _CONNECTIVES | _STATUS | _ENDPOINT_QUALIFIERS | _QUANTITIES)
    | _ANALYTE_QUALIFIERS
    | _UNITS
    | _QUALIFIERS
)
_VOCABULARY = (
    _CLINICAL_VOCABULARY | _BATCH | _WEAK_BATCH | _PROCESS | _WEAK_PATIENT | _PATIENT_QUALIFIERS | _NON_BATCH
) | {"submitter", "flow", "cell"}
# The first and last three letters that a concatenation of tokens can have.
_COMPOUND_PREFIXES = frozenset(
    (first + letter)[:3] for first in _VOCABULARY if len(first) > 1 for letter in string.ascii_lowercase
)
_COMPOUND_SUFFIXES = frozenset(
    (letter + last)[-3:] for last in _VOCABULARY if len(last) > 1 for letter in string.ascii_lowercase
)

#: Lower-case headings that are also the symbol of a gene or a protein in some species.
GENE_HOMONYMS = _ANALYTES | _parse_tokens(
    "y rin efs ids os dss css mfs ttp ttr tte fu fup bcr pmi run lab chip tss tmt plex rat pig dog mo mos "
    "yr cens moca pack pulse stay day times nodal lymph"
)

_LETTERS = re.compile("[A-Za-z]+")
_CAMEL_CASE = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SEPARATED_WORDS = re.compile(r"[A-Za-z]\d*[ _.]\d*[A-Za-z]{2}")
_CHANNEL_SUFFIX = re.compile(r"[\W_]ch[12]\)?$")
_MIN_COMPOUND_LENGTH = 5
_MAX_COMPOUND_LENGTH = 40
_MAX_OPEN_TOKEN_COUNT = 5
# Digits after a shorter token make a gene symbol: BMI1, OS9, age-1.
_MIN_NUMBERED_LENGTH = 5


class Confidence(Enum):
    """How strongly a heading alone indicates a clinical or design variable."""

    #: Also a gene symbol or a generic quantity, so the values must decide.
    AMBIGUOUS = auto()
    #: Clinical unless many features are named in the same way.
    PROBABLE = auto()
    CERTAIN = auto()


def split_heading(heading: str) -> list[str]:
    """Return the lower-case words of a heading, without digits: ``OSmonths2`` gives ``os`` and ``months``."""
    tokens: list[str] = []
    for word in _LETTERS.findall(_CHANNEL_SUFFIX.sub("", heading)):
        tokens.extend(_split_compound(word.lower()) or map(str.lower, _CAMEL_CASE.findall(word)))
    return tokens


def _split_compound(word: str) -> tuple[str, ...]:
    """Return the vocabulary tokens that concatenate to ``word``, or an empty tuple."""
    if word in _VOCABULARY:
        return (word,)
    if not _MIN_COMPOUND_LENGTH <= len(word) <= _MAX_COMPOUND_LENGTH:
        return ()
    tokens = _segment_word(word)
    # Short tokens concatenate to gene symbols by chance.
    return tokens if tokens and max(map(len, tokens)) > 3 and tokens[-1] not in _CONNECTIVES else ()


@lru_cache(maxsize=4096)
def _segment_word(word: str) -> tuple[str, ...]:
    if len(word) > 1 and word in _VOCABULARY:
        return (word,)
    for length in range(len(word) - 2, 1, -1):
        remaining_tokens = _segment_word(word[length:]) if word[:length] in _VOCABULARY else ()
        if remaining_tokens:
            return (word[:length], *remaining_tokens)
    return ()


def find_trigger_words(words: Collection[str]) -> set[str]:
    """Return the lower-case words that can make a heading clinical. This is a prefilter for long lists of names."""
    compounds = [word for word in words if word[:3] in _COMPOUND_PREFIXES and word[-3:] in _COMPOUND_SUFFIXES]
    triggers = {word for word in compounds if not _TRIGGERS.isdisjoint(_split_compound(word))}
    return triggers.union(_TRIGGERS.intersection(words))


def is_id_heading(heading: str) -> bool:
    """Return whether the heading ends in a token such as ``ID`` or ``code``."""
    return not (_ID - {"name", "label", "index", "number"}).isdisjoint(split_heading(heading)[-1:])


def is_patient_heading(heading: str) -> bool:
    """Return whether the heading names the individual, pair or litter that a sample came from."""
    tokens = split_heading(heading)
    subject = set(tokens) - _ID - _PATIENT_QUALIFIERS
    if is_id_heading(heading) and len(tokens) > 1:
        # "Trial patient ID" identifies patients, and "patient group code" does not.
        nouns = [token for token in tokens if token not in _ID | _PATIENT_QUALIFIERS | {"submitter"}]
        return not (_PATIENT | _WEAK_PATIENT).isdisjoint(nouns[-1:])
    if tokens[:2] == ["number", "of"] or "label" in tokens:
        return False
    return bool(subject) and subject <= _PATIENT


def is_batch_heading(heading: str) -> bool:
    """Return whether the heading names a technical stratum, such as a plate, a centre or a scan date."""
    tokens = " ".join(split_heading(heading)).replace("flow cell", "flowcell")
    nouns = [token for token in tokens.replace("tissue source", "").split() if token not in _ID]
    if "batch" in nouns or nouns == ["date"] or nouns[-2:] in (["cancer", "center"], ["cancer", "centre"]):
        return True
    if not (_NON_BATCH | _EVENTS).isdisjoint(nouns):
        return False
    batch_indices = [index for index, token in enumerate(nouns) if token in _BATCH]
    if batch_indices:
        # "Plate position" and "run order" are not strata.
        return set(nouns[batch_indices[-1] + 1 :]) <= _PROCESS | _WEAK_BATCH | {"of", "mixture", "model"}
    return not _WEAK_BATCH.isdisjoint(nouns) and not _PROCESS.isdisjoint(nouns)


def is_follow_up_heading(heading: str) -> bool:
    """Return whether the heading names a time to an event or to censoring: ``OS_months``, ``days_to_death``."""
    tokens = split_heading(heading)
    token_set = set(tokens)
    if _TIME_UNITS.isdisjoint(token_set):
        # "Relapse-free survival" is a time, and "survival event" is not.
        events = _EVENTS | _WEAK_EVENTS if "free" in token_set else frozenset()
        return bool(token_set & _ENDPOINTS) and token_set <= _ENDPOINTS | _ENDPOINT_QUALIFIERS | events
    if not _STATUS.isdisjoint(token_set):
        return False
    is_time_to = tokens[0] in _TIME_UNITS and tokens[1:2] == ["to"]
    return is_time_to or not token_set.isdisjoint(_ENDPOINTS | _EVENTS | _WEAK_EVENTS)


def is_time_heading(heading: str) -> bool:
    """Return whether the heading is only a time unit, which may be follow-up or an experimental time point."""
    tokens = set(split_heading(heading)) - {"in", "t"}
    return bool(tokens) and tokens <= _TIME_UNITS


def is_event_heading(heading: str) -> bool:
    """Return whether the heading names a survival event: ``vital_status``, ``dead``, ``PFS_event``."""
    tokens = set(split_heading(heading)) - _ENDPOINT_QUALIFIERS - _CONNECTIVES - {"e", "code"}
    if not tokens <= _ENDPOINTS | _EVENTS | _WEAK_EVENTS | _STATUS:
        return False
    return bool(tokens & _EVENTS or (tokens & _ENDPOINTS and tokens & _STATUS))


def is_status_heading(heading: str) -> bool:
    """Return whether the heading names an event if there is a follow-up time too: ``status``, ``relapse``."""
    tokens = set(split_heading(heading))
    if tokens & {"disease", "cancer"} and not tokens & (_WEAK_EVENTS | {"free"}):
        return False
    nouns = tokens - _ENDPOINT_QUALIFIERS - {"e"}
    return bool(nouns) and nouns <= _WEAK_EVENTS | _STATUS


def is_design_heading(heading: str) -> bool:
    """Return whether the heading names a patient, a batch, a follow-up time or an event, and cannot be a gene."""
    tokens = split_heading(heading)
    if not tokens or not _VOCABULARY.issuperset(tokens) or _is_symbol(heading, tokens):
        return False
    predicates = (is_patient_heading, is_batch_heading, is_follow_up_heading, is_event_heading)
    return any(predicate(heading) for predicate in predicates)


def _is_symbol(heading: str, tokens: list[str]) -> bool:
    """Return whether a heading of known tokens could as well be a gene symbol."""
    if any(map(str.isdigit, heading)):
        has_separator = _SEPARATED_WORDS.search(heading) is not None
        return max(map(len, tokens)) < (3 if has_separator else _MIN_NUMBERED_LENGTH)
    return len(tokens) == 1 and tokens[0] in GENE_HOMONYMS


def classify_clinical_heading(heading: str) -> Confidence | None:
    """Return the confidence that a heading names a clinical or design variable, or None if it does not.

    Most rules need every token to be known, so ``tumor_volume`` matches and ``tumor necrosis factor`` does not.
    """
    tokens = split_heading(heading)
    token_set = set(tokens)
    if heading.lower() in _NUMBERED_HEADINGS:
        return Confidence.AMBIGUOUS
    if not tokens or _VOCABULARY.isdisjoint(token_set):
        return None
    if _is_symbol(heading, tokens):
        return Confidence.AMBIGUOUS if heading.lower() in GENE_HOMONYMS else None
    if is_design_heading(heading):
        return Confidence.CERTAIN
    if token_set <= _CLINICAL_VOCABULARY:
        anchors = _CLINICAL | _TIME_UNITS | _ENDPOINTS | _EVENTS | _WEAK_EVENTS
        # Short tokens also spell the names of genes and lipids, such as Mo-1a and CE-mo.
        if max(map(len, tokens)) < 4 and not (token_set & anchors) - GENE_HOMONYMS:
            return Confidence.AMBIGUOUS if token_set & _ANALYTES else None
        if token_set & anchors or (token_set & _BODY and token_set & (_QUANTITIES | _UNITS | _ID)):
            return Confidence.CERTAIN
        if token_set & _ANALYTES and token_set & _ANALYTE_QUALIFIERS:
            return Confidence.PROBABLE
        return Confidence.AMBIGUOUS if token_set <= _QUANTITIES else None
    if 1 < len(tokens) <= _MAX_OPEN_TOKEN_COUNT:
        has_prefix = any(tuple(tokens[: len(prefix)]) == prefix for prefix in _OPEN_PREFIXES)
        is_time_to = tokens[0] in _TIME_UNITS and tokens[1] in {"to", "since", "from", "after", "on"}
        if has_prefix or is_time_to or tokens[-1] in _OPEN_SUFFIXES or is_patient_heading(heading):
            return Confidence.PROBABLE
    return None
