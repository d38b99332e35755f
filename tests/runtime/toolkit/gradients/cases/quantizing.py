import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, uniform


def spread(*shape, dtype=np.float32):
    """Numbers on both sides of the bounds below."""
    return uniform(-2, 2, *shape, dtype=dtype)


LOW, HIGH = np.float32(-1), np.float32(0.8)
LOWS, HIGHS = np.float32([-1, -0.5, -0.2]), np.float32([0.8, 1, 0.3])
GRID = {"num_bits": 4, "narrow_range": True}
ONE = {"input_min": LOW, "input_max": HIGH}
EACH = {"input_min": LOWS, "input_max": HIGHS, "axis": 1}
GIVEN = {"signed_input": False, "range_given": True, **GRID}
STEPPED = [
    *(
        case
        for op in ("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4")
        for case in (
            Case(op, input=spread(2, 4), **ONE, **GIVEN),
            Case(op, input=spread(4, 3, 2), round_mode="HALF_UP", **EACH),
        )
    ),
    Case(
        "QuantizeAndDequantizeV3",
        input=spread(2, 4),
        num_bits=8,
        range_given=False,
        **ONE,
    ),
    Case("QuantizeAndDequantizeV3", input=spread(4, 3), **EACH, **GIVEN),
    Case("FakeQuantWithMinMaxArgs", inputs=spread(2, 4) * 5),
    Case("FakeQuantWithMinMaxArgs", inputs=spread(2, 4), min=-1.0, max=0.8, **GRID),
    Case("FakeQuantWithMinMaxVars", inputs=spread(3, 4), min=LOW, max=HIGH, **GRID),
    Case(
        "FakeQuantWithMinMaxVarsPerChannel",
        inputs=spread(2, 4, 3),
        min=LOWS,
        max=HIGHS,
        **GRID,
    ),
]
CASES = [
    *(case.options(smooth=False) for case in STEPPED),
    *(
        Case(
            "QuantizeAndDequantizeV4Grad",
            gradients=spread(4, 3),
            input=spread(4, 3),
            **bounds,
        ).options(no_oracle="its rule fails")
        for bounds in (ONE, EACH)
    ),
]
