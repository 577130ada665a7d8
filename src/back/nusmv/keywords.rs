//! The words that NuSMV 2.5 to 2.7, or nuXmv, do not take as names.

const KEYWORDS: &str = "\
    A ABF ABG AF AG ASSIGN AX BU COMPASSION COMPID COMPUTE COMPWFF CONSTANTS CONSTARRAY CONSTRAINT CTLSPEC \
    CTLWFF DEFINE E EBF EBG EF EG EX F FAIRNESS FALSE FROZENVAR FUN G H IN INIT INVAR INVARSPEC ISA ITYPE \
    IVAR Integer JUSTICE LTLSPEC LTLWFF MAX MDEFINE MIN MIRROR MODULE NAME NEXTWFF O PRED PREDICATES PSLSPEC \
    PSLWFF READ Real S SIMPWFF SPEC T TRANS TRUE U V VAR WRITE Word X Y Z abs array bool boolean case count \
    esac extend in init integer main max min mod next of process real resize running self signed sizeof \
    swconst toint typeof union unsigned uwconst word word1 xnor xor \
    PARSYNTH SYNTH VALID SAT MONOPOS MONONEG URGENT TIME_DOMAIN acos asin atan clock continuous cos exp \
    floor ln noncontinuous pi pow sin sqrt tan time time_since time_until";

pub fn is_reserved(name: &str) -> bool {
    static WORDS: std::sync::LazyLock<foldhash::HashSet<&str>> =
        std::sync::LazyLock::new(|| KEYWORDS.split(' ').collect());
    WORDS.contains(name)
}
