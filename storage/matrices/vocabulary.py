"""What the headers and names of a matrix say about it. Words are compared as `word` spells them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

LABEL_WORDS = (
    "label",
    "labels",
    "class",
    "classes",
    "lab",
    "gnd",
    "y",
    "target",
    "condition",
    "group",
    "sampletype",
    "type",
)
_NO_LETTER = re.compile(r"[\W_]+")
_SEPARATORS = re.compile(r"[-._\s]+")
_FILE_ENDING = re.compile(r"\.(bam|sam|cel|raw|mzml)(\.gz)?$", re.I)
_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_GENE_HEAD = re.compile(
    r"(gene|probe|probeset|feature|transcript|ensembl|ensemblgene|entrez|entrezgene|hugo|hgnc|mirna)s?(id|name|symbol)?"
    r"|symbol|idref|hybridizationref|compositeelementref|targetid|trackingid|(majority)?protein(group|id|name)?s?"
)
# Xena heads its column of genes "sample", so these say that a column holds names, but not whose.
_NAME_HEAD = re.compile(
    r"|unnamed0|x|id|ids|name|names|index|rownames|(sample|patient|subject|case|cell|model|depmap)s?(id|name)?|barcode"
)
_SUMMARY = r"(grand|row|col|column)?(total|sum|mean|average|median)s?|avg|std|stdev|variance"
# MAX, SD and the like are also gene symbols, so they count only where samples are expected.
_NO_SAMPLE = re.compile(
    _SUMMARY
    + r"|min|max|sd|var|cv|[tfpq](val|value|stat|statistic)|padj|adjpval|fdr|log2?(fc|foldchange)|fc|foldchange"
    r"|basemean|aveexpr|chr|chrom|chromosome|start|end|stop|strand|(gene|effective)?length|width|gc|description|gweight"
    r"|eff?(ective)?len(gth)?|(exon|transcript|protein|sequence|cds)length|gc(content|percent)|lfcse|stat|qvalue|score"
    r"|(start|end)position|(genomic)?coordinate|mapinfo|numberpsms?|psms?|maxpepprob|referenceintensity|molweightkda"
    r"|mwkda|(numberof|n|razorunique|unique)?(peptides|proteins)|n(proteotypic)?sequences|coverage|entrez.*|taxon.*"
    r"|fpkmconf(lo|hi)"
)
_NO_GENE = re.compile(
    _SUMMARY + r"|n(unmapped|multimapping|nofeature|ambiguous)|librarysize|eweight"
    r"|age|sex|gender|batch|stage|grade|status|time|survival|ostime|replicate|(sample|patient|subject)?id|patient|subject"
    r"|(os|dss|dfs|dfi|pfs|pfi|rfs|dmfs)(time|months|days|years|status|event)|event|bmi|(tumou?r)?(purity|size)"
    r"|ageat.+|ageyears|daysto.+|(overall)?survival.+|followup.*|vitalstatus|outcome|response|diagnosis|subtype|plate"
    r"|donor|individual|participant|\w+batch"
)
# A column of codes or of identifiers ends in one of these.
_CODE_TOKENS = {
    *("code", "codes", "coded", "encoded", "id", "ids", "index", "idx", "label", "class", "group", "type", "status"),
    *("num", "number", "numeric", "no", "int", "binary", "flag", "event", "stage", "grade", "batch", "true", "target"),
}
_PATIENT_HEADER = re.compile(
    r"(bcr)?(pat(ient)?|u?subj(ect)?|donor|indiv(idual)?|participant|person|case|pt|pair|animal|mouse)s?"
    r"(id|ids|no|nr|number|num|code|name|barcode|identifier|uuid)?|pid|(cases?)?submitterid"
)
_BATCH_HEADER = re.compile(r"(\w*batch|(tmt)?plex|plate|flowcell|(seq|sequencing)?run)(id|no|nr|number|num|code|name)?")
_BARCODE = re.compile(r"(tcga-\w\w-\w{4}|target-\d\d-\w{6}|gtex-\w{4,5})(?=-|#|$)")
_GENE_NAME = re.compile(
    r"ENS[A-Z]*[GT]R?\d{6}|.+_(at|st)$|ILMN_\d|A_\d\d_P\d|MIMAT\d|[NX][MR]_\d|(hsa|mmu)-(mir|let)|cg\d{8}|\S+\|\d+$"
    r"|\S+ \(\d+\)$",
    re.I,
)
_COMMON_GENES = {"ACTB", "GAPDH", "TP53", "EGFR", "MYC", "KRAS", "BRCA1", "PTEN", "ERBB2", "ESR1", "CDKN2A", "VEGFA"}
_SAMPLE_NAME = re.compile(r"(TCGA|GTEX|TARGET)[-._]|GSM\d|ACH-\d{6}|[SED]R[RSX]\d{5}|.+\.(bam|sam|cel)$", re.I)
# The first that matches counts: `mrna_rsem_zscores` holds z-scores, and `log2_tpm` logs.
_SCALE_IN_A_NAME = {
    "z-score": r"(?<![a-z])z[-_ ]?scores?(?![a-z])",
    "log10": r"(?<![a-z])log10",
    "log2": r"(?<![a-z])(log2|r?log(?![a-z])|logcpm|vst(?![a-z])|rma(?![a-z])|voom)",
    "proportion": r"(?<![a-z])(betas?(?![a-z])|methyl|percent|psi(?![a-z]))",
    "tpm": r"(?<![a-z])(tpm|[fr]pkm|[cr]pm)s?(?![a-z])",
    "mass-spec": r"(?<![a-z])(lfq|ibaq|proteingroups|combined_protein|pg_matrix)",
    "counts": r"counts?(?![a-z])",
}


@lru_cache(1 << 17)
def word(name: str) -> str:
    return _NO_LETTER.sub("", name.casefold())


def sample_key(name: str) -> str:
    """Equal for one sample's name as R, an aligner or a spreadsheet leaves it."""
    if ending := _FILE_ENDING.search(name):
        name = re.split(r"[/\\]", name[: ending.start()])[-1]
    key = _SEPARATORS.sub("-", name.strip().casefold())
    key = key[1:] if key[:1] == "x" and key[1:2].isdecimal() else key
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def heads_genes(head: str) -> bool:
    return bool(_GENE_HEAD.fullmatch(word(head)))


def heads_names(head: str) -> bool:
    return heads_genes(head) or bool(_NAME_HEAD.fullmatch(word(head)))


def is_summary(name: str) -> bool:
    return bool(re.fullmatch(_SUMMARY, word(name)))


def is_no_sample(name: str) -> bool:
    is_identifier = name[-2:].lower() == "id" and _tokens(name)[-1:] == ["id"]
    return is_identifier or heads_genes(name) or bool(_NO_SAMPLE.fullmatch(word(name)))


def names_codes(name: str) -> bool:
    """Such as `class_code`, `TumourStage` or `is_tumour`. No gene's symbol is two such words."""
    tokens = _tokens(name)
    return 2 <= len(tokens) <= 4 and (tokens[-1] in _CODE_TOKENS or tokens[0] in ("is", "has"))


def _tokens(name: str) -> list[str]:
    return [token.lower() for token in _TOKEN.findall(name)]


def heads_patients(header: str) -> bool:
    return bool(_PATIENT_HEADER.fullmatch(word(header)))


def heads_batches(header: str) -> bool:
    return bool(_BATCH_HEADER.fullmatch(word(header)))


def barcode_patient(name: str) -> str:
    """The patient's part of a TCGA, TARGET or GTEx barcode; empty for any other name."""
    match = _BARCODE.match(sample_key(name))
    return match[1].upper() if match else ""


def is_no_gene(name: str) -> bool:
    return name.startswith("__") or bool(_NO_GENE.fullmatch(word(name)))


def look_like_genes(names: list[str]) -> bool:
    return _mostly(_GENE_NAME, names) or len(_COMMON_GENES.intersection(map(str.upper, names))) >= 2


def look_like_samples(names: list[str]) -> bool:
    return _mostly(_SAMPLE_NAME, names)


def look_like_cells(names: Iterable[str]) -> bool:
    return _mostly(re.compile(r".*[ACGT]{12}"), names)


def look_like_transcripts(names: Iterable[str]) -> bool:
    return _mostly(re.compile(r"ENS[A-Z]*T\d{6}|[NX][MR]_\d|uc\d{3}[a-z]{3}"), names)


def scale_in_names(file_name: str, genes: Iterable[str]) -> str | None:
    """The kind of values that a file's name or its probes suggest. The values must still bear it out."""
    found = [scale for scale, pattern in _SCALE_IN_A_NAME.items() if re.search(pattern, file_name.lower())]
    if found:
        return found[0]
    genes = [*islice(genes, 500)]
    if _mostly(re.compile(r"cg\d{8}"), genes):
        return "proportion"
    return "linear" if _mostly(re.compile(r".+_(at|st)$|ILMN_\d|A_\d\d_P\d"), genes) else None


def _mostly(pattern: re.Pattern[str], names: Iterable[str]) -> bool:
    matches = [bool(pattern.match(name)) for name in islice(names, 500)]
    return 2 * sum(matches) > len(matches)
