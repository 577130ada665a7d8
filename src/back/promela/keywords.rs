//! The names that SPIN does not take. A file goes through the C preprocessor, and its variables
//! become fields of a C structure, among the macros of the verifier and of the system's headers.

use std::sync::LazyLock;

use foldhash::HashSet;

const PROMELA: &str = "\
    D_proctype active always assert atomic bit bool break byte c_code c_decl c_expr c_state c_track chan \
    d_proctype d_step do else empty enabled equivalent eval eventually false fi for full get_priority goto \
    hidden if implies in init inline int len local ltl mtype nempty never next nfull notrace np_ od of \
    pc_value pid print printf printm priority proctype provided release return run scanf select \
    set_priority short show skip stronguntil timeout trace true typedef unless unsigned until weakuntil xr \
    xs STDIN \
    end_with_no_initial_state model watch_errors defined i386 linux unix const memcpy sizeof static";

const C: &str = "\
    alignas alignof asm auto case char constexpr continue default double enum extern float long nullptr \
    register restrict signed static_assert struct switch thread_local typeof typeof_unqual union void \
    volatile while \
    C_States G_int G_long IfNotBlocked L_ctermid L_tmpnam P_tmpdir PanSource Pclaim Pinit Pmodel SpinVersion \
    StackSize UnBlock WS endevent errno nstates_event rand reached_event src_event start_event stderr stdin \
    stdout sv uchar uint ulong ushort wasnew st_atime st_ctime st_mtime sa_handler sa_sigaction BFS GLOBAL MA SC";

pub fn is_reserved(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| PROMELA.split(' ').collect());
    WORDS.contains(name) || ["accept_at", "at"].into_iter().any(|stem| is_numbered(name, stem))
}

pub fn is_reserved_for_variables(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| C.split(' ').collect());
    // Systems differ in their macros, but nearly all have three capitals or more and no small letter.
    let looks_like_a_macro = name.bytes().filter(u8::is_ascii_uppercase).count() >= 3
        && !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_the_systems =
        ["si_", "sigev_", "PRId", "PRIi", "PRIo", "PRIu", "PRIx", "SCNd", "SCNi", "SCNo", "SCNu", "SCNx"]
            .iter()
            .any(|prefix| name.starts_with(prefix));
    let is_the_verifiers = ["Air", "maxseq", "minseq", "P"].into_iter().any(|stem| is_numbered(name, stem));
    is_reserved(name) || WORDS.contains(name) || looks_like_a_macro || is_the_systems || is_the_verifiers
}

fn is_numbered(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem)
        .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit()))
}
