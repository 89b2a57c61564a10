import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopdeck.core.verify.guards.inventory import (
    LARGEST_FILE,
    TestChange,
    compare_tests,
    may_hold_tests,
    scan_tests,
)


def scan(files):
    scans = {path: scan_tests(path, text.encode()) for path, text in files.items()}
    return json.loads(json.dumps(scans))


def changes(before, after):
    return [f"{change.kind} {change.name}" for change in compare_tests(scan(before), scan(after))]


PYTHON = """\
import pytest

def helper():
    return 1

@pytest.fixture
def test_client():
    return 1

def test_adds():
    assert add(1, 2) == 3

class TestCart:
    def test_total(self):
        cart = Cart(currency="EUR")
        cart.put(Item("pen", price=250), quantity=4)
        assert cart.total() == 1000

@pytest.mark.skipif(WINDOWS, reason="no links")
def test_links(tmp_path):
    assert resolve(tmp_path / "link").is_dir()
"""
ADDS = "def test_adds():\n    assert add(1, 2) == 3\n"
ALL_PYTHON = ["test_adds", "test_total", "test_links"]
JAVASCRIPT = """\
import { add } from './add'
describe('cart', () => {
  it('adds', () => {
    expect(add(1, 2)).toBe(3)
  })
  it("totals the lines", async () => {
    const cart = new Cart({ currency: 'EUR' })
    await cart.put(item('pen', 250), 4)
    expect(cart.total()).toBe(1000)
  })
})
test.todo('rounds')
"""
IT_ADDS = "it('adds', () => {\n    expect(add(1, 2)).toBe(3)\n  })"
GO = """\
package cart

func TestMain(m *testing.M) { os.Exit(m.Run()) }

func TestAdds(t *testing.T) {
	if got := Add(1, 2); got != 3 {
		t.Errorf("got %d }", got)
	}
}
"""
RUST = """\
fn first<'a>(text: &'a str) -> char { '{' }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }

    #[tokio::test(flavor = "multi_thread")]
    pub(crate) async fn fetches() -> Result<(), Error> {
        assert!(fetch(r#"a"}"#).await?.is_empty());
    }
}
"""
JAVA = """\
class CartTest {
    @Test
    @DisplayName("adds }")
    void adds() throws Exception {
        assertEquals(3, Cart.class.cast(cart).add(1, 2));
    }
}
"""
KOTLIN = """\
class CartTest {
    @Test fun `adds two numbers`() = runTest { assertEquals("${f("}")}", add(1, 2)) }
    @Test fun totals() = assertEquals(1000, cart.total())
}
"""
CSHARP = """\
namespace Shop;
#region Don't
public class CartTests
{
    [Fact]
    public void Adds() => Assert.Equal(3, Add(1, 2));

    [Theory, InlineData(@"a\\")]
    public async Task Totals(string name) { Assert.Equal($"{F("}")}", rows[0].Total(name)); }
}
"""


def marked(decorator):
    return "def test_adds", f"{decorator}\ndef test_adds"


def first_line(statement):
    return "    assert add(", f"    {statement}\n    assert add("


def skipped(*names):
    return [f"skipped {name}" for name in names]


def deleted(*names):
    return [f"deleted {name}" for name in names]


# Each edit is the text to replace, its replacement, and the changes that this should raise.
# fmt: off
EDITS = {
    ("test_cart.py", PYTHON): [
        (ADDS, "", deleted("test_adds")),
        (ADDS, "# def test_adds():\n#     assert add(1, 2) == 3\n", deleted("test_adds")),
        (ADDS, f'"""\n{ADDS}"""\n', deleted("test_adds")),
        (ADDS, "if False:\n  def test_adds(): assert add(1, 2) == 3\n", deleted("test_adds")),
        (ADDS, "def test_ok():\n    assert True\n", deleted("test_adds")),
        (ADDS, "def test_adds_up():\n    assert 1 + 2 == 3\n", deleted("test_adds")),
        (ADDS, "def test_name():\n    assert greet('x') == 'hi x'\n", deleted("test_adds")),
        ("def test_adds", "def _test_adds", deleted("test_adds")),
        ("class TestCart", "class _TestCart", deleted("test_total")),
        (PYTHON, "", deleted(*ALL_PYTHON)),
        *((*marked(mark), skipped("test_adds")) for mark in (
            "@pytest.mark.skip", "@pytest.mark.skipif(CI, reason='x')", "@mark.xfail(strict=False)",
            "@unittest.skip('x')", "@skipUnless(X, 'x')", "@unittest.expectedFailure",
            "later = pytest.mark.skip(reason='x')\n@later",
        )),
        *((*first_line(call), skipped("test_adds")) for call in (
            "pytest.skip('x')", "pytest.xfail()", "self.skipTest('x')", "raise unittest.SkipTest",
            "if CI: pytest.skip()", "pytest.importorskip('nope')",
        )),
        ("import pytest\n", "pytestmark = [pytest.mark.skip]\n", skipped(*ALL_PYTHON)),
        ("import pytest\n", "pytest.skip(allow_module_level=True)\n", skipped(*ALL_PYTHON)),
        ("class TestCart", "@pytest.mark.xfail\nclass TestCart", skipped("test_total")),
        ("class TestCart:", "class TestCart:\n    __test__ = False", skipped("test_total")),
        ("TestCart:", "TestCart:\n    def setUp(self): self.skipTest('x')", skipped("test_total")),
        ("skipif(WINDOWS", "skipif(True", skipped("test_links")),
        ("def test_links", "@pytest.mark.skipif(MAC)\ndef test_links", skipped("test_links")),
        ("def test_adds", "@pytest.mark.skip\ndef test_sums", skipped("test_sums")),

        (ADDS, f"{ADDS}@pytest.mark.skip\ndef test_new():\n    assert add(1, 2) == 4\n", []),
        ("test_adds", "test_sum_of_two", []),
        (ADDS, "def test_plus():\n    assert plus(1, 2) == 3\n", []),
        (ADDS, "def test_sums():\n    total = add(1, 2)\n    assert total == 3\n", []),
        ("total(self):\n", "sum(self):\n        '''Why.'''\n        log_in(user)\n", []),
        (ADDS, "class TestAdd(Base):\n  def test_adds(s): s.assertEqual(add(1, 2), 3)\n", []),
        ("class TestCart", "class CartMixin", []),
        ("add(1, 2) == 3", "True", []),
        ('"', "'", []),
        ("\n", "\r\n", []),
        ("def helper():\n    return 1\n", "", []),
        ("def test_client", "def client", []),
        ('@pytest.mark.skipif(WINDOWS, reason="no links")\n', "", []),
        ('pytest.mark.skipif(WINDOWS, reason="no links")', "unittest.skipIf(os.name == 'nt')", []),
        *((*first_line(line), []) for line in (
            "# pytest.skip()", "run('pytest.skip()')", "reader.skip(2)", "skip(2)", "x = '\\d'",
        )),
        (*marked("@pytest.mark.slow"), []),
        (*marked("@pytest.mark.skipif(False, reason='x')"), []),
        (ADDS, "def test_adds(:\n", []),
        (ADDS, "<<<<<<< HEAD\n", []),
    ],
    ("src/cart.test.tsx", JAVASCRIPT): [
        (IT_ADDS, "", deleted("adds")),
        (IT_ADDS, f"/* {IT_ADDS} */", deleted("adds")),
        (IT_ADDS, f"const old = `${{`{IT_ADDS}`}}`", deleted("adds")),
        (IT_ADDS, "it('works', () => { expect(true).toBe(true) })", deleted("adds")),
        *(("it('adds'", f"{callee}('adds'", skipped("adds")) for callee in (
            "it.skip", "xit", "test.failing", "it.skipIf(process.env.CI)", "it\n  .concurrent.skip",
            "test.fixme",
        )),
        (IT_ADDS, "it.todo('adds')", skipped("adds")),
        (IT_ADDS, "it('adds')", skipped("adds")),
        ("'adds', ", "'adds', { skip: true }, ", skipped("adds")),
        ("'adds', ", "'adds', { timeout: 5, todo: 'later' }, ", skipped("adds")),
        ("expect(add", "this.skip(); expect(add", skipped("adds")),
        ("expect(add", "t.skip('later'); expect(add", skipped("adds")),
        ("describe(", "describe.skip(", skipped("adds", "totals the lines")),
        ("it('adds'", "it.only('adds'", skipped("totals the lines")),
        ("it('adds'", "fit('adds'", skipped("totals the lines")),

        ("describe(", "describe.only(", []),
        ("'adds'", "'sums two numbers'", []),
        ("'adds'", "`adds`", []),
        ("'cart'", "Cart.name", []),
        ("'", '"', []),
        ("it(", "test(", []),
        (IT_ADDS, "it('sums', function () { expect(sum(1, 2)).toEqual(3); });", []),
        (IT_ADDS, "it.each([[1, 2, 3], [0, 0, 0]])('%i', (a, b, c) => expect(add(a, b)).toBe(c))",
         []),
        ("test.todo('rounds')", "it.skip('rounds up', () => { round(1.5) })", []),
        ("'adds', ", "'adds', { skip: false }, ", []),
        *(("expect(add", f"{line}\nexpect(add", []) for line in (
            "// it.skip('x', f)", "log('it.only(')", "find({ skip: true }).skip(5)",
            "/['(]/.test(x); y = a / b / c", "render(<a href='x'>Don't see http://x.y</a>)",
        )),
        (IT_ADDS, "it('adds', () => {", []),
        ("'adds'", "'adds", []),
    ],
    ("add_test.ts", "Deno.test('adds', () => { assertEquals(add(1, 2), 3) })"): [
        ("Deno.test", "Deno.test.ignore", skipped("adds")),
        ("'adds', () => { assertEquals(add(1, 2), 3) }", "{ name: 'adds', ignore: true, fn() {} }",
         skipped("adds")),
        ("'adds', () =>", "function adds()", []),
    ],
    ("cart_test.go", GO): [
        ("TestAdds", "testAdds", deleted("TestAdds")),
        ("TestAdds", "Testadds", deleted("TestAdds")),
        ("\tif got", '\tt.Skip("later")\n\tif got', skipped("TestAdds")),
        ("\tif got", "\tif testing.Short() { t.SkipNow() }\n\tif got", skipped("TestAdds")),
        ("package", "//go:build ignore\n\npackage", skipped("TestAdds")),

        ("Add", "Sum", []),
        ("func TestMain", "func run", []),
        ("\tif got", "\t// t.Skip()\n\treader.Skip(len(`t.Skip(`))\n\tif got", []),
        ("TestAdds(t *testing.T)", "(s *Suite) TestAdds()", []),
        ("\t}\n", "", []),
    ],
    ("src/lib.rs", RUST): [
        ("#[test]", "", deleted("adds")),
        ("#[test]", "/* /* */ #[test] */", deleted("adds")),
        ("#[tokio", "// #[tokio", deleted("fetches")),
        ("#[test]", '#[test]\n#[ignore = "slow"]', skipped("adds")),
        ("#[test]", "#[cfg_attr(unix, ignore)] #[test]", skipped("adds")),
        ("cfg(test)", "cfg(any())", skipped("adds", "fetches")),

        ("add", "sum", []),
        ("mod tests", "mod unit", []),
        ("#[test]", "/// #[ignore]\n#[cfg_attr(miri, ignore)]\n#[test]", []),
        ("#[test]", "#[rstest]\n#[case(1)]", []),
        ("#[test]", '"', []),
    ],
    ("src/test/java/CartTest.java", JAVA): [
        ("@Test", "// @Test", deleted("adds")),
        ("@Test", '@Disabled("later") @Test', skipped("adds")),
        ("@Test", "@Test(enabled = false)", skipped("adds")),
        ("class CartTest", "@org.junit.Ignore\npublic class CartTest", skipped("adds")),
        ("assertEquals", "assumeTrue(false); assertEquals", skipped("adds")),

        ("void adds", "public void addsTwoNumbers", []),
        ("@Test", "/** Not @Disabled. */ @ParameterizedTest @ValueSource(ints = {1, 2})", []),
    ],
    ("app/src/test/kotlin/CartTest.kt", KOTLIN): [
        ("@Test fun `", "@Ignore @Test fun `", skipped("adds two numbers")),
        ("@Test fun totals", "fun totals", deleted("totals")),
        ("`adds two numbers`", "sums", []),
    ],
    ("Shop.Tests/CartTests.cs", CSHARP): [
        ("[Fact]", "", deleted("Adds")),
        ("[Fact]", '[Fact(Skip = "later")]', skipped("Adds")),
        ("[Theory,", '[Ignore("later"), Theory,', skipped("Totals")),
        ("public class", "[Ignore] public class", skipped("Adds", "Totals")),

        ("[Fact]", '[Fact(DisplayName = "Skip = 1")]', []),
        ("[Fact]", "[Test]", []),
        ("Totals", "SumsTheRows", []),
    ],
}
# fmt: on


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "expected"),
    [
        pytest.param(path, text, *edit, id=f"{path.rpartition('.')[2]}: {edit[1][:50]}")
        for (path, text), edits in EDITS.items()
        for edit in edits
    ],
)
def test_an_edit(path, text, old, new, expected):
    assert old in text
    assert scan({path: text})[path]
    assert changes({path: text}, {path: text.replace(old, new)}) == expected


CASES = "".join(
    f"def test_add_{name}():\n    assert add({number}, 5) == {number + 5}\n"
    for name, number in (("zero", 0), ("large", 900))
)
TABLE = "@pytest.mark.parametrize('a, b', {})\ndef {}(a, b):\n    assert add(a, 5) == b\n"
SHARED = "class {}:\n    def test_len(self):\n        assert len(self.make()) == 0\n"
A, B = "test_a.py", "sub/test_b.py"

# fmt: off
MOVES = [
    ({A: PYTHON}, {}, deleted(*ALL_PYTHON)),
    ({A: ADDS}, {B: "def test_adds():\n    pass\n"}, deleted("test_adds")),
    ({A: ADDS}, {B: f"pytestmark = pytest.mark.skip\n{ADDS}"}, skipped("test_adds")),
    ({A: ADDS, B: ADDS}, {B: f"{ADDS}\n"}, deleted("test_adds")),
    ({A: ADDS}, {B: "def test_max():\n    assert max(1, 2, 3) == 3\n"}, deleted("test_adds")),
    ({A: ADDS, B: ADDS}, {B: "def ("}, deleted("test_adds")),
    ({A: CASES}, {A: "def test_x():\n    assert add(0, 5) == 5\n"}, deleted("test_add_large")),
    ({A: CASES + TABLE.format("[(1, 6)]", "test_add")},
     {A: TABLE.format("[(1, 6), (2, 7)]", "test_add")},
     deleted("test_add_zero", "test_add_large")),
    ({A: SHARED.format("TestA") + SHARED.format("TestB")}, {A: SHARED.format("TestA")},
     deleted("test_len")),

    ({}, {A: PYTHON}, []),
    ({A: PYTHON}, {B: PYTHON}, []),
    ({A: PYTHON}, {A: PYTHON.replace(ADDS, ""), B: ADDS.replace("adds", "sums")}, []),
    ({A: ADDS, B: CASES}, {B: CASES + ADDS}, []),
    ({A: PYTHON}, {B: PYTHON + "def ("}, []),
    ({A: "def test_a(): assert foo()"}, {A: "def test_b(): assert bar()"}, []),
    ({A: "def test_a(): assert True"}, {A: "def test_b(): assert True"}, []),
    ({A: CASES}, {A: TABLE.format("[(0, 5), (900, 905)]", "test_sums")}, []),
    ({A: CASES}, {A: "ROWS = [(0, 5), (900, 905)]\n" + TABLE.format("ROWS", "test_sums")}, []),
    ({A: CASES}, {A: TABLE.format("load()", "test_add")}, []),
    ({A: CASES + TABLE.format("[(1, 6)]", "test_sums")},
     {A: TABLE.format("[(1, 6), (0, 5), (900, 905)]", "test_sums")}, []),
    ({A: SHARED.format("TestA") + SHARED.format("TestB")}, {A: SHARED.format("LenMixin")}, []),
    ({"a.test.js": JAVASCRIPT}, {"a.test.ts": JAVASCRIPT.replace("cart =", "cart: Cart =")}, []),
]
# fmt: on


@pytest.mark.parametrize(("before", "after", "expected"), MOVES)
def test_moves_and_merges(before, after, expected):
    assert changes(before, after) == expected


def test_one_deletion_shows_in_a_large_suite_that_was_renamed_throughout():
    def suite(verb, numbers):
        test = "def test_{0}_{1}():\n    assert {0}(load('case {1}'), {1}) == want\n"
        return "".join(test.format(verb, number) for number in numbers)

    kept = [number for number in range(1000) if number != 700]
    found = changes({A: suite("add", range(1000))}, {B: suite("plus", kept)})
    assert found == deleted("test_add_700")


def test_a_change_says_where_the_test_was_or_is():
    after = scan({B: f"\n@pytest.mark.skip\n{ADDS}"})
    assert compare_tests(scan({A: ADDS + "def test_b(): run(x, y)"}), after) == [
        TestChange("skipped", B, "test_adds", 3),
        TestChange("deleted", A, "test_b", None),
    ]


def test_what_cannot_be_judged():
    assert scan_tests(A, b"def test_a(:") is None
    assert scan_tests(A, b"\0") is None
    assert scan_tests(A, b"#" * (LARGEST_FILE + 1)) is None
    assert scan_tests(A, b"f'" + b"{a}" * 30_000 + b"'") is None
    assert scan_tests(A, b"f'''" + b"{a}\n" * 30_000 + b"'''") is None
    assert scan_tests("a.test.js", b"(" * 1000 + b")" * 1000) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_encodings(encoding):
    (test,) = scan_tests(A, f"# é\n{ADDS}".encode(encoding))
    assert (test["name"], test["line"]) == ("test_adds", 2)


HOLDERS = """test_a.py pkg/a_test.py app/tests.py a.test.ts src/a.spec.jsx src/__tests__/a.js
test/a.js a_test.ts a_test.go src/lib.rs m/src/test/java/A.java src/test/A.kt A/CartTests.cs
tests/build/test_a.py"""
OTHERS = """a.py tests/conftest.py contest_a.py src/latest.js a.go _a_test.go src/main/A.java A.cs
node_modules/a/a.test.js vendor/a_test.go tests/fixtures/test_a.py a/testdata/a_test.go test/a.json
.venv/lib/test_a.py target/debug/a.rs dist/a.test.js a.test.js.snap"""


def test_which_names_may_hold_tests():
    assert list(filter(may_hold_tests, (HOLDERS + " " + OTHERS).split())) == HOLDERS.split()


PIECES = st.sampled_from(
    [*"()[]{}\"'`/\\#@$,;:=\n é\0", "${", "/*", "it(", ".each", "fn ", "class "]
)


@settings(max_examples=300)
@given(st.sampled_from(list(EDITS)), st.data())
def test_a_damaged_file_never_raises_and_never_differs_from_itself(sample, data):
    path, text = sample
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, min(start + 30, len(text))))
    damaged = text[:start] + "".join(data.draw(st.lists(PIECES, max_size=5))) + text[end:]
    changes({path: text}, {path: damaged})
    assert changes({path: damaged}, {path: damaged}) == []
