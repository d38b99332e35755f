import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, bfloat16, normal


def einsum(equation, *shapes, dtype=np.float64):
    inputs = [normal(*shape, dtype=dtype) for shape in shapes]
    return Case("Einsum", inputs=inputs, equation=equation)


EQUATIONS = [
    ("ij,jk->ik", (2, 3), (3, 4)),
    ("abc,cde->abde", (2, 3, 4), (4, 2, 3)),
    ("aecd,abcd->acbe", (2, 3, 2, 4), (2, 5, 2, 4)),
    ("i,j->ji", (2,), (3,)),
    ("i,i->", (3,), (3,)),
    (",ij->ij", (), (2, 3)),
    ("ij->ji", (2, 3)),
    ("ij->ij", (2, 3)),
    ("ijk->j", (2, 3, 4)),
    ("ij->", (2, 3)),
    ("ii->", (3, 3)),
    ("iji->ij", (3, 2, 3)),
    ("i->ii", (3,)),
    ("ii->ii", (3, 3)),
    ("iij,jkl->k", (2, 2, 3), (3, 4, 2)),
    ("ij,jj->ii", (2, 3), (3, 3)),
    ("...ij->...ji", (2, 3, 4)),
    ("i...j->...", (2, 3, 4)),
    ("...b,bc->...c", (2, 3, 4), (4, 2)),
    ("...b,bc->...c", (4,), (4, 2)),
    ("ab,b...->a...", (2, 3), (3, 4, 2)),
    ("...ij,...jk->...ik", (2, 1, 2, 3), (4, 3, 2)),
    ("i...j,j...kl->k...i", (2, 1, 3), (3, 2, 4, 2, 3)),
    ("a...a,...b->...", (2, 3, 2), (1, 4)),
    ("...i,...i->", (3,), (3,)),
]

CASES = [
    *(einsum(*each) for each in EQUATIONS),
    *(einsum(*each, dtype=np.complex128).options(second=True) for each in EQUATIONS),
    *(
        einsum(*EQUATIONS[1], dtype=dtype)
        for dtype in (np.float32, np.float16, bfloat16)
    ),
    einsum("ij,jk->k", (0, 3), (3, 2)),
]
