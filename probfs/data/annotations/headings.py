"""Classification of a column or row by its whole heading."""

import re
from collections.abc import Sequence
from enum import Enum, auto


class Role(Enum):
    """The kinds of heading that mark something other than measurements."""

    SAMPLE_ID = auto()
    FEATURE_ID = auto()
    ID = auto()
    ROW_COUNTER = auto()
    LABEL = auto()
    SAMPLE_ANNOTATION = auto()
    OUTCOME = auto()
    FEATURE_ANNOTATION = auto()
    TOTAL = auto()
    UNASSIGNED_READS = auto()


ID_ROLES = frozenset({Role.SAMPLE_ID, Role.FEATURE_ID, Role.ID})

# Patterns match whole headings, in lower case and without punctuation. None may match a gene symbol:
# GC, MAX, SET and ID1 are genes.
_ID_SUFFIX = "(s|ids?|names?|number|no|code|barcode)?"
_PATTERNS = {
    Role.SAMPLE_ID: f"(sample|patient|subject|specimen|individual|participant|donor|cellline){_ID_SUFFIX}"
    "|(case|cell|animal|mouse|array|run)(id|name)|barcode|mrn|geoaccession|file(name)?",
    Role.FEATURE_ID: "(ensembl|entrez|hugo|hgnc|ncbi|refseq|uniprot)(gene)?(id|symbol)?"
    "|(ensembl)?(gene|probe|probeset|feature|transcript|protein|peptide|metabolite|compound|mirna)"
    f"(accession|symbol)?{_ID_SUFFIX}|symbol|idref",
    Role.ID: "ids?|names?|identifier|accession(number)?|rownames?",
    Role.ROW_COUNTER: "|x|index|idx|nr|row(number|no|id|index)?|number",
    Role.LABEL: "(class|group|sample|disease|tumou?r|cancer|cell|tissue)?"
    "(label|class|group|condition|outcome|diagnosis|phenotype|status|state|type|subtype)"
    "|labels|classes|y|target|response|responder|disease|cancer|treatment|genotype|tissue|category",
    Role.SAMPLE_ANNOTATION: "age|sex|gender|batch|replicate|plate|lane|bmi|stage|grade|date|libsize|librarysize"
    "|age(at[a-z]+|(in)?(years?|yrs|months|days))|(body)?(weight|height)(kg|cm)?|race|ethnicity|smok(er|ing)"
    "|smokingstatus|packyears|(tumou?r|clinical|pathologic(al)?)(size|stage|grade|purity)|purity|pmi|rin(score)?"
    "|(os|[pd]f[si]|rfs|dss|dmfs|efs|[a-z]*survival|surv|followup|fu(?=time))(time|months|days|years|event)?"
    "|event|censor(ed)?|dea(d|th)|alive|(os|pfs|dfs|rfs|dss|vital)status|(time|days|months|years)to[a-z]+"
    "|n(count|feature)rna|percent(mt|mito)|time(point)?|visit|dose|(gleason|ecog|mmse)(score)?"
    "|site|cent(er|re)|cohort|(run|injection)order",
    # Never a measurement, but the label only if it holds classes. Species epithets such as cristatus are excluded.
    Role.OUTCOME: "[a-z0-9]+(?<![ac]ri)(?<!co)(?<!ha)(?<!angu)status|relapsed?|recurrence|metastasis|progression",
    Role.FEATURE_ANNOTATION: "(gene|transcript|exon|effective|feature|tx)?"
    "(length|width|(start|end|stop)(pos|position)?|biotype|description|title)(bp)?"
    "|chr|chrom(osome)?(name|start|end)?|seqnames?|strand|pos|position|gc(content|percent)|genetype"
    "|basemean|aveexpr|log2?(fc|foldchange|cpm)|foldchange|lfcse|(adj|detection)?[pq]val(ue)?|padj|fdr"
    "|mz|retentiontime|mol(ecular)?weight",
    Role.TOTAL: "(grand)?totals?|sum|mean|average",
    # The reads that HTSeq and STAR assign to no gene.
    Role.UNASSIGNED_READS: "n?(nofeature|ambiguous)|toolowaqual|notaligned|alignmentnotunique|n(unmapped|multimapping)",
}
_ROLE = re.compile("|".join(f"(?P<{role.name}>{pattern})" for role, pattern in _PATTERNS.items()))
_UNIT = re.compile(
    r"[\[(](?:[a-zµμ]+/[a-zµμ]+[2²]?|years?|yrs|months|days|kg|kda|cm|mm|mmhg|min|%)[\])]$", re.I
)
_PUNCTUATION = re.compile(rf"{_UNIT.pattern}|[\W_]", re.IGNORECASE)
# The statistics of limma, edgeR and DESeq2 could be sample names, so the preceding heading must match too.
_STATISTICS = re.compile(r"(AveExpr|logCPM|lfcSE|adj\.P\.Val) (t|B|F|LR|stat)")
_GENE_SYMBOLS = frozenset({"EFS", "Efs", "IDS", "Ids"})
_MAX_MARKED_COUNT = 30
_EDGE_WIDTH = 100
_TRAILING_ID = re.compile(r"([ _.](?i:id)|[a-z]I[Dd])$")


def get_role(heading: str) -> Role | None:
    """Return the role of a heading. An empty heading is a row counter; a gene or sample name has no role."""
    # Fast path: most of the tens of thousands of gene names end in a digit.
    if heading[-1:].isdigit():
        return Role.ROW_COUNTER if heading.startswith(("Unnamed: ", "unnamed: ")) else None
    match = _ROLE.fullmatch(_PUNCTUATION.sub("", heading).lower())
    if match:
        return Role[str(match.lastgroup)]
    return Role.ID if _TRAILING_ID.search(heading) else None


def get_roles(headings: Sequence[str]) -> list[Role | None]:
    """Return the role of each heading, taking the other headings into account."""
    roles = list(map(get_role, headings))
    for index, role in enumerate(roles[:-1]):
        if role is Role.FEATURE_ANNOTATION and _STATISTICS.fullmatch(" ".join(headings[index : index + 2])):
            roles[index + 1] = role
    # As the first heading, IDS names the rows. `find_clinical_columns` classifies EFS by its values.
    for index in range(1, len(roles)):
        if roles[index] is not None and headings[index] in _GENE_SYMBOLS:
            roles[index] = None
    for index in find_marked_headings(headings, roles.count(None)):
        roles[index] = Role.SAMPLE_ANNOTATION
    return roles


def find_marked_headings(headings: Sequence[str], feature_count: int) -> list[int]:
    """Return the indices of headings with a leading underscore or a unit, if that mark is rare in the features."""
    candidates = [
        index for index, name in enumerate(headings) if name and (name[0] == "_" or name[-1] in ")]")
    ]
    indices = [index for index in candidates if headings[index][0] == "_" and not get_role(headings[index])]
    max_count = min(feature_count - 1, max(_MAX_MARKED_COUNT, feature_count // 2))
    if len(indices) > max_count or _has_two_fields(headings):
        indices = []
    unit_indices = [
        index for index in sorted(set(candidates) - set(indices)) if _UNIT.search(headings[index])
    ]
    unit_indices = [index for index in unit_indices if not get_role(headings[index])]
    return indices + unit_indices if len(unit_indices) <= feature_count // 10 else indices


def _has_two_fields(headings: Sequence[str]) -> bool:
    """Return whether most headings join an ID and a name, as in ``C00024_Acetyl CoA``. ``_DCA`` then lacks its ID."""
    sample = headings[:: 1 + len(headings) // _EDGE_WIDTH]
    fields = [heading.partition("_") for heading in sample if "_" in heading[1:]]
    return all(2 * len({parts[index] for parts in fields}) > len(sample) for index in (0, 2))


def get_edge_roles(names: Sequence[str]) -> dict[int, Role]:
    """Return the roles of the first and last rows, by index. In any other row, ``y`` or ``rin`` is a gene."""
    indices = get_edge_indices(len(names))
    roles = zip(indices, get_roles([names[index] for index in indices]), strict=True)
    return {index: role for index, role in roles if role and names[index] not in _GENE_SYMBOLS}


def get_edge_indices(count: int) -> list[int]:
    """Return the first and last 100 indices below ``count``, where a table has its annotations."""
    return sorted({*range(count)[:_EDGE_WIDTH], *range(count)[-_EDGE_WIDTH:]})
