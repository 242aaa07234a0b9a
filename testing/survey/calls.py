"""How each library is called for each routine, in double precision. `native.py` reads this notation.

Calls are separated by semicolons. `A` is an array in host memory, `@A` one in device memory, `@@A` an array of
pointers to its members, and `#A` the four arguments of a distributed matrix. `&bytes` receives the size of a
workspace. `= B X` says that the result B is left in X, and `= B X'` that it is transposed there.
"""

DEVICE = {
    "getrf": "magma_dgetrf_gpu n n @A n ipiv info",
    "getrs": "magma_dgetrs_gpu plain n 1 @A n ipiv @B n info",
    "gesv": "magma_dgesv_gpu n 1 @A n ipiv @B n info",
    "potrf": "magma_dpotrf_gpu lower n @A n info",
    "potrs": "magma_dpotrs_gpu lower n 1 @A n @B n info",
    "posv": "magma_dposv_gpu lower n 1 @A n @B n info",
    "geqrf": "magma_dgeqrf2_gpu n k @A n tau info",
    "gelqf": "magma_dgelqf_gpu k n @A k tau work room info",
    "ormqr": "magma_dormqr_gpu left transposed n k k @A n tau @B n work room 0 1 info",
    "orgqr": "magma_dorgqr_gpu n k k @A n tau 0 1 info",
    "gels": "magma_dgels_gpu plain n k 1 @A n @B n work room info",
    "getri": "magma_dgetri_gpu n @A n ipiv 0 room info",
    "trtri": "magma_dtrtri_gpu lower stored n @A n info",
    "potri": "magma_dpotri_gpu lower n @A n info",
    "lauum": "magma_dlauum_gpu lower n @A n info",
    "dsgesv": "magma_dsgesv_gpu plain n 1 @A n ipiv @ipiv @B n @X n 0 0 steps info; = B X",
    "dsposv": "magma_dsposv_gpu lower n 1 @A n @B n @X n 0 0 steps info; = B X",
    "solve": "gabbro_dsolve full n 1 @A n @B n @X n 0; = B X",
}

LAPACK = {
    "getrf": "dgetrf_ n n A n ipiv info",
    "getrs": "dgetrs_ plain n 1 A n ipiv B n info",
    "gesv": "dgesv_ n 1 A n ipiv B n info",
    "potrf": "dpotrf_ lower n A n info",
    "potrs": "dpotrs_ lower n 1 A n B n info",
    "posv": "dposv_ lower n 1 A n B n info",
    "geqrf": "dgeqrf_ n k A n tau work room info",
    "gelqf": "dgelqf_ k n A k tau work room info",
    "ormqr": "dormqr_ left transposed n k k A n tau B n work room info",
    "orgqr": "dorgqr_ n k k A n tau work room info",
    "gels": "dgels_ plain n k 1 A n B n work room info",
    "getri": "dgetri_ n A n ipiv work room info",
    "trtri": "dtrtri_ lower stored n A n info",
    "potri": "dpotri_ lower n A n info",
    "lauum": "dlauum_ lower n A n info",
    "dsgesv": "dsgesv_ n 1 A n ipiv B n X n work square steps info; = B X",
    "dsposv": "dsposv_ lower n 1 A n B n X n work square steps info; = B X",
}

# These have LAPACK's arguments.
HOST = {
    routine: "magma_" + LAPACK[routine].replace("_", "", 1)
    for routine in (
        "getrf",
        "gesv",
        "potrf",
        "posv",
        "geqrf",
        "gelqf",
        "ormqr",
        "gels",
        "trtri",
        "potri",
        "lauum",
    )
} | {
    "getrs": "magma_dgetrs_m 1 plain n 1 A n ipiv B n info",
    "potrs": "magma_dpotrs_m 1 lower n 1 A n B n info",
    "orgqr": "magma_dorgqr2 n k k A n tau info",
    "solve": DEVICE["solve"].replace("@", ""),
}

# OpenBLAS's own drivers can choose their threads by the size of B alone.
IN_STEPS = {"gesv": f"{LAPACK['getrf']}; {LAPACK['getrs']}", "posv": f"{LAPACK['potrf']}; {LAPACK['potrs']}"}
OPENBLAS = {
    "OpenBLAS": LAPACK | {"solve": LAPACK["gesv"]},
    "OpenBLAS in steps": IN_STEPS | {"solve": IN_STEPS["gesv"]},
}

DISTRIBUTED = {
    "getrf": "gabbro_mp_dgetrf grid n n #A ipiv64 0; = ipiv ipiv64",
    "gesv": "gabbro_mp_dgesv grid n 1 #A ipiv64 #B 0",
    "potrf": "gabbro_mp_dpotrf grid lower n #A 0",
    "posv": "gabbro_mp_dposv grid lower n 1 #A #B 0",
    "geqrf": "gabbro_mp_dgeqrf grid n k #A tau 0",
    "ormqr": "gabbro_mp_dormqr grid left transposed n k k #A tau #B 0",
    "gels": "gabbro_mp_dgels grid plain n k 1 #A #B 0",
    "dsgesv": "gabbro_mp_dsgesv grid n 1 #A ipiv64 #B #X steps 0; = B X",
    "sytrd": "gabbro_mp_dsytrd grid lower n #A D E tau 0",
}

BATCHED = {
    "getrf": "magma_dgetrf_batched_strided n n @A n n*n @ipiv n @info count 0",
    "gesv": "magma_dgesv_batched n 1 @@A n @@ipiv @@B n @info count 0",
    "getri": "magma_dgetri_outofplace_batched_strided n @A n n*n @ipiv n @square n n*n @info count 0; = A square",
    "potrf": "magma_dpotrf_batched lower n @@A n @info count 0",
    "posv": "magma_dposv_batched_strided lower n 1 @A n n*n @B n n @info count 0",
    "geqrf": "magma_dgeqrf_batched n k @@A n @@tau @info count 0",
    "gels": "magma_dgels_batched_strided plain n k 1 @A n n*k @B n n @info count 0",
    "gtsv": "magma_dgtsv_batched_strided n 1 @DL @D @DU n @B n n @info count 0",
    "syev": "magma_dsyev_batched_strided vectors lower n @A n n*n @W n @info count 0",
    "gesvd": "magma_dgesvd_batched some some n n @@A n @@W @@U n @@VT n @info count 0",
}


def cusolver(name: str, shared: str, rest: str, *, query: str | None = None) -> str:
    """The query for its workspace and the call, which start with the same arguments."""
    sizes = "&bytes &host_bytes" if name.startswith("X") else "&entries"
    name = f"cusolverDn{name}"
    return f"{name}_bufferSize solver {shared} {query or sizes}; {name} solver {shared} {rest}"


WORK = "@work entries @info"
WORK64 = "@work bytes host_work host_bytes @info"
GETRF = cusolver("Dgetrf", "n n @A n", "@work @ipiv @info")
GETRF64 = cusolver(
    "Xgetrf", "params n n real @A n", f"@ipiv64 real {WORK64}", query="real &bytes &host_bytes"
)
GETRS = "cusolverDnDgetrs solver plain n 1 @A n @ipiv @B n @info"
GETRS64 = "cusolverDnXgetrs solver params plain n 1 real @A n @ipiv64 real @B n @info"
POTRF = cusolver("Dpotrf", "lower n @A n", WORK)
POTRF64 = cusolver("Xpotrf", "params lower n real @A n real", WORK64)
POTRS = "cusolverDnDpotrs solver lower n 1 @A n @B n @info"
GEQRF = cusolver("Dgeqrf", "n k @A n", f"@tau {WORK}")
GEQRF64 = cusolver("Xgeqrf", "params n k real @A n real @tau real", WORK64)
GESV = {"cuSOLVER": f"{GETRF}; {GETRS}", "cuSOLVER X": f"{GETRF64}; {GETRS64}"}
POSV = {"cuSOLVER": f"{POTRF}; {POTRS}", "cuSOLVER X": f"{POTRF64}; {POTRS}"}
REFINED = GESV | {
    f"cuSOLVER {name}": cusolver(name, "n 1 @A n @ipiv @B n @X n @work", "bytes steps @info", query="&bytes")
    + "; = B X"
    for name in ("DSgesv", "DHgesv")
}

CUSOLVER = {
    "getrf": {"cuSOLVER": GETRF, "cuSOLVER X": f"{GETRF64}; = ipiv ipiv64"},
    "getrs": {"cuSOLVER": GETRS},
    "gesv": GESV,
    "potrf": {"cuSOLVER": POTRF, "cuSOLVER X": POTRF64},
    "potrs": {"cuSOLVER": POTRS},
    "posv": POSV,
    "geqrf": {"cuSOLVER": GEQRF, "cuSOLVER X": GEQRF64},
    "gelqf": {
        "cuSOLVER": "cublasDgeam blas transposed plain n k ones @A k zero @square n @square n;"
        + GEQRF.replace("@A", "@square")
        + "; cublasDgeam blas transposed plain k n ones @square n zero @A k @A k"
    },
    "ormqr": {"cuSOLVER": cusolver("Dormqr", "left transposed n k k @A n @tau @B n", WORK)},
    "orgqr": {"cuSOLVER": cusolver("Dorgqr", "n k k @A n @tau", WORK)},
    "gels": {
        "cuSOLVER": f"{GEQRF}; {cusolver('Dormqr', 'left transposed n 1 k @A n @tau @B n', WORK)};"
        "cublasDtrsv_v2 blas upper plain stored k @A n @B 1"
    },
    "getri": {
        "cuSOLVER": "cudaMemsetAsync @square 0 8*n*n 0; cublasDcopy_v2 blas n @ones 1 @square n+1;"
        "cusolverDnDgetrs solver plain n n @A n @ipiv @square n @info; = A square"
    },
    "trtri": {"cuSOLVER": cusolver("Xtrtri", "lower stored n real @A n", WORK64)},
    "potri": {"cuSOLVER": cusolver("Dpotri", "lower n @A n", WORK)},
    "lauum": {"cuSOLVER": cusolver("Dlauum", "lower n @A n", WORK)},
    "dsgesv": REFINED,
    "dsposv": POSV,
    "solve": REFINED,
    "sytrd": {"cuSOLVER": cusolver("Dsytrd", "lower n @A n @D @E @tau", WORK)},
}

GETRF_BATCHED = "cublasDgetrfBatched blas n @@A n @ipiv @info count"
POTRF_BATCHED = "cusolverDnDpotrfBatched solver lower n @@A n @info count"
GTSV = "sparse n @shifted_DL @D @DU @B count n"

BATCHED_PEERS = {
    "getrf": {"cuBLAS": GETRF_BATCHED},
    "gesv": {"cuBLAS": f"{GETRF_BATCHED}; cublasDgetrsBatched blas plain n 1 @@A n @ipiv @@B n info count"},
    "getri": {"cuBLAS": "cublasDgetriBatched blas n @@A n @ipiv @@square n @info count; = A square"},
    "potrf": {"cuSOLVER": POTRF_BATCHED},
    "posv": {
        "cuSOLVER": f"{POTRF_BATCHED}; cusolverDnDpotrsBatched solver lower n 1 @@A n @@B n @info count"
    },
    "geqrf": {"cuBLAS": "cublasDgeqrfBatched blas n k @@A n @@tau info count"},
    "gels": {"cuBLAS": "cublasDgelsBatched blas plain n k 1 @@A n @@B n info @info count"},
    "gtsv": {
        "cuSPARSE": f"cusparseDgtsv2StridedBatch_bufferSizeExt {GTSV} &bytes; cusparseDgtsv2StridedBatch {GTSV} @work"
    },
    "syev": {
        "syevj": cusolver(
            "DsyevjBatched", "vectors lower n @A n @W", f"{WORK} syevj count", query="&entries syevj count"
        ),
        "Xsyev": cusolver(
            "XsyevBatched",
            "params vectors lower n real @A n real @W real",
            f"{WORK64} count",
            query="&bytes &host_bytes count",
        ),
    },
    "gesvd": {
        "gesvdj": cusolver(
            "DgesvdjBatched",
            "vectors n n @A n @W @U n @VT n",
            f"{WORK} gesvdj count",
            query="&entries gesvdj count",
        )
        + "; = VT VT'"
    },
}
