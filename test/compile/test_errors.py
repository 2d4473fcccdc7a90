"""A mistake gives one error, which names it."""

import re

import pytest


def only_error(result):
    assert result.returncode != 0
    errors = re.findall(r"^.*error:.*$", result.stdout, re.MULTILINE)
    assert len(errors) == 1, result.stdout
    return errors[0]


@pytest.mark.parametrize(
    ("config", "rule"),
    [
        (".tile = {128, 100, 64}", "a multiple of 8, up to 256"),
        (".tile = {128, 256, 64}, .stages = 5", "do not fit in shared memory"),
        (".tile = {256, 256, 64}", "do not fit in a thread's registers"),
        (".cluster = {4, 4}", "a product of at most 8"),
    ],
)
def test_an_illegal_config(nvcc, config, rule):
    assert rule in only_error(nvcc(nvcc.program(config))).replace("\\'", "'")


@pytest.mark.parametrize(
    ("body", "ports", "rule"),
    [
        ("float operator()(float x) const { return x; }", "inputs(PerColumn{in})", "one value per input"),
        ("float operator()(float x, float y) const { return x + y; }", "inputs()", "one value per input"),
        ("float operator()(float x) { return x; }", "inputs()", "a const operator()"),
        ("auto operator()(float x) const { return Results{x, x}; }", "inputs()", "Results with one per output"),
    ],
)
def test_a_functor_that_does_not_fit_its_ports(nvcc, body, ports, rule):
    epilogue = f"Fused{{Mine{{}}, {ports}, outputs(Store{{d}})}}"
    assert rule in only_error(nvcc(nvcc.program(".tile = {64, 8}", epilogue, f"struct Mine {{ __device__ {body} }};")))


@pytest.mark.parametrize(
    ("members", "rule"),
    [
        ("", "a monoid needs the type Value"),
        ("using Value = float;", "a monoid needs a static none()"),
        ("using Value = float; __device__ static float none() { return 0; }", "a monoid needs a static join(a, b)"),
    ],
)
def test_a_monoid_that_lacks_a_member(nvcc, members, rule):
    epilogue = "fuse(per_row(Mine{}, static_cast<float*>(nullptr)))"
    assert rule in only_error(nvcc(nvcc.program(".tile = {64, 8}", epilogue, f"struct Mine {{ {members} }};")))


def test_a_block_of_a_row_that_no_warp_holds(nvcc):
    epilogue = "fuse(op::QuantizeBlocks<e4m3>{}, Store{d}, Store{d})"
    assert "whole ones in each warp" in only_error(nvcc(nvcc.program(".tile = {64, 64}", epilogue)))


def test_an_older_standard(nvcc):
    assert "-std=c++20" in only_error(nvcc("#include <kukri/gemm.h>", std="c++17"))


def refusal(nvcc, source):
    result = nvcc(source, launcher=[nvcc.root / "cmake" / "refuse_slow_code.sh"])
    assert result.returncode != 0
    return result.stdout


def test_the_build_refuses_serialised_wgmma(nvcc):
    chatty = 'struct Chatty { __device__ float operator()(float x) const { printf("%f", x); return x; } };'
    source = nvcc.program(".tile = {64, 8}", "Fused{Chatty{}, inputs(), outputs(Store{d})}", chatty)
    assert "serialized" in refusal(nvcc, source)


def test_the_build_refuses_spills(nvcc):
    source = """__global__ void __launch_bounds__(1024) reverse(volatile float* data) {
      float held[100];
      _Pragma("unroll") for (int i = 0; i < 100; ++i) held[i] = data[i];
      _Pragma("unroll") for (int i = 0; i < 100; ++i) data[i] = held[99 - i];
    }"""
    assert "spilled" in refusal(nvcc, source)


COMPOSED = """
#include <kukri/gemm.h>
using namespace kukri;
using A = MatrixView<const bf16, RowMajor>;
using B = MatrixView<const bf16, ColumnMajor>;
using D = MatrixView<bf16, RowMajor>;
constexpr Config kConfig{{.tile = {{64, 64}}}};
constexpr Config kOther{{.tile = {{64, 32}}}};
using Traits = KernelTraits<A, B, D, kConfig>;
using Parts = Components<Traits>;
using Others = Components<KernelTraits<A, B, D, kOther>>;
template <class IteratorA, class Mma>
using Hopper = WarpSpecializedMainloop<Traits, IteratorA, Parts::IteratorB, Mma>;
using Kernel = GemmPipelined<{mainloop}, {epilogue}, Scheduler<LinearSwizzle{partition}>>;
Status multiply(A a, B b, D d) {{ return Gemm<A, B, D, {config}, Kernel>{{}}(a, b, d); }}
"""


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ({"epilogue": "Others::Epilogue"}, "the epilogue must be made from"),
        ({"mainloop": "Hopper<Others::IteratorA, Parts::Mma>"}, "the iterators and the MMA must be made from"),
        ({"mainloop": "Hopper<Parts::IteratorA, Others::Mma>"}, "the iterators and the MMA must be made from"),
        ({"mainloop": "Hopper<Parts::IteratorB, Parts::Mma>"}, "is not the one for the Config"),
        ({"mainloop": "Hopper<Parts::IteratorA, MmaSync<Traits>>"}, "is not the one for the Config"),
        ({"partition": ", SplitK"}, "K partition is not the"),
        ({"config": "kOther"}, "composed for another Config"),
    ],
)
def test_parts_that_do_not_belong_together(nvcc, part, words):
    sound = {"mainloop": "Parts::Mainloop", "epilogue": "Parts::Epilogue", "partition": "", "config": "kConfig"}
    result = nvcc(COMPOSED.format(**sound | part))
    assert words in only_error(result)
    assert len(result.stdout.splitlines()) < 30


OWN_PART = """
#include <kukri/gemm.h>
using namespace kukri;
using A = MatrixView<const bf16, RowMajor>;
using D = MatrixView<bf16, RowMajor>;
using Traits = KernelTraits<A, A, D, Config{{.tile = {{64, 64}}}}>;
struct Mine {{ {members} }};
Status multiply(A a, D d) {{ return {call}; }}
"""
MADE = "__device__ Mine(const {}&) {{}}"
TYPE = "static constexpr MatrixType kType{DataType::BF16};"
STORE = "static constexpr PortType kType{PortKind::Store}; AnyPort any() const { return {}; }"


def replacing(part):
    return f"GemmFor<KernelFor<Traits>::With{part}<Mine>>{{}}(a, a, d)"


@pytest.mark.parametrize(
    ("call", "members", "missing"),
    [
        (replacing("IteratorA"), MADE.format("IteratorContext"), "an iterator needs seek("),
        (replacing("IteratorB"), MADE.format("IteratorContext") + "void seek(const Work&);", "iterator needs start("),
        (replacing("Mma"), MADE.format("TeamMember"), "an MMA needs a static constexpr int kStagesInFlight"),
        (replacing("Mainloop"), "", "a mainloop needs its KernelTraits"),
        (replacing("Epilogue"), "", "an epilogue needs a constructor"),
        (replacing("Swizzle"), "", "a swizzle needs a const operator()"),
        (replacing("Partition"), "", "a K partition needs a static constexpr Partition kPartition"),
        (replacing("ProblemSet"), "static int count_units(const Schedule&);", "a problem set needs locate("),
        ("gemm(Mine{}, a, d)", TYPE, "an operand needs a class template Iterator"),
        ("Gemm<Mine, A, D>{}({}, a, d)", "", "an operand needs a static constexpr MatrixType kType"),
        ("gemm(a, a, Fused{Identity{}, inputs(Mine{}), outputs(Store{d})})", "", "a port needs a static constexpr"),
        (
            "gemm(a, a, Fused{Identity{}, inputs(), outputs(Mine{})})",
            STORE + "template <class> struct Device {};",
            "Device needs a constructor",
        ),
        ("gemm(Gated{a, a}, a, d)", "", "only B can be gated"),
    ],
)
def test_a_part_that_lacks_something(nvcc, call, members, missing):
    result = nvcc(OWN_PART.format(call=call, members=members))
    lines = result.stdout.splitlines()
    assert missing in only_error(result)
    assert missing in lines[0]
    assert len(lines) < 30


def test_an_own_mma_is_refused_scales_that_it_would_ignore(nvcc):
    source = """
    #include <kukri/gemm.h>
    using namespace kukri;
    using A = Scaled<MatrixView<const e4m3, RowMajor>>;
    using D = MatrixView<bf16, RowMajor>;
    using Traits = KernelTraits<A, A, D, Config{.tile = {64, 64}}>;
    struct Mine {
      static constexpr int kStagesInFlight = 0;
      __device__ Mine(const TeamMember&);
      template <class Meanwhile> __device__ void step(SharedAddress, bool, Meanwhile);
      __device__ Sums<Traits> finish();
    };
    Status multiply(A a, D d) { return GemmFor<KernelFor<Traits>::WithMma<Mine>>{}(a, a, d); }
    """
    assert "hold plain elements" in only_error(nvcc(source))
