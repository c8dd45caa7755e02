// What a Python file can declare, and how its mistakes are shown. These need only python3.
#include <fmt/core.h>

#include "assay/api/schema.h"
#include "assay/platform/installation.h"
#include "backend/python/python_backend.h"

namespace assay::conformance {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string negation = R"(
import array, sys
assert "numpy" not in sys.modules

def neg(x):
    if x.nbytes == 0:
        return x
    negated = array.array(x.format, [-each for each in array.array(x.format, x.tobytes())])
    return memoryview(negated).cast("B").cast(x.format, x.shape)

DTYPES = ["float32", "float64"]
OPERATORS = {"neg": neg}
)";

class PythonFile : public PythonBackend {
 protected:
  void SetUp() override { use_python(""); }

  Captured repro(const std::string& id, Words words = {}) const {
    words.insert(words.begin(), {"repro", id, "--backend", file_});
    return assay_command(words);
  }

  std::string refusal(const std::string& source, const Words& words = {}) const {
    write(source);
    const Captured run = repro("neg/values/0/self=float32:2", words);
    EXPECT_EQ(run.status.code, 2) << source;
    return run.errors;
  }

  /// What `repro` says of a call of `neg` that runs these statements.
  std::string finding(const std::string& body) const {
    write("def neg(x):\n    " + body + "\nDTYPES = ['float32']\nOPERATORS = {'neg': neg}");
    const Captured run = repro("neg/values/0/self=float32:2");
    EXPECT_EQ(run.status.code, 1) << body << run.errors;
    return run.output;
  }
};

TEST_F(PythonFile, WorksOnMemoryviewsWithNoLibrary) {
  write(negation);
  const Reported run = smoke({"neg"});
  EXPECT_TRUE(run.status.ok()) << run.output << run.errors;
  EXPECT_GT(run.json["summary"]["passed"], 30);
  EXPECT_EQ(run.json["backend"]["name"], "mine");
  EXPECT_THAT(run.output, HasSubstr("mine on cpu\n"));
}

TEST_F(PythonFile, AWrongFunctionIsFoundAndItsCaseReplays) {
  write(negation + "OPERATORS['abs'] = neg");
  const Reported run = smoke({"abs"}, {"--check", "values"});
  ASSERT_EQ(run.status.code, 1) << run.errors;
  const std::string id = run.json["findings"][0]["id"];
  EXPECT_EQ(repro(id).status.code, 1);
  write(negation + "OPERATORS['abs'] = lambda x: x");
  EXPECT_EQ(repro("abs/values/0/self=float32:1:v1").status.code, 0);
}

TEST_F(PythonFile, ArgumentsComeAsPythonValues) {
  write(R"(
def show(*positional, **keywords):
    raise KeyError(f"got {[x.shape if type(x) is memoryview else x for x in positional]} {keywords}")
DTYPES = ["float32", "int64"]
OPERATORS = dict.fromkeys(["add.Tensor", "sum.dim_IntList", "gelu", "clone", "clamp"], show)
)");
  for (const auto& [id, arguments] : std::map<std::string, std::string>{
           {"add.Tensor/values/0/self=float32:2x3/other=2.5", "[(2, 3), 2.5] {'alpha': 1}"},
           {"sum.dim_IntList/values/0/self=float32:2x3/dim=0,-1/dtype=int64",
            "[(2, 3), (0, -1), False] {'dtype': 'int64'}"},
           {"gelu/values/0/self=float32/approximate=tanh", "[()] {'approximate': 'tanh'}"},
           {"clone/values/0/self=float32:1x1x1x1/memory_format=channels_last",
            "[(1, 1, 1, 1)] {'memory_format': 'channels_last'}"},
           {"clamp/values/0/self=float32:0/max=2", "[(0,), None, 2] {}"}}) {
    const Captured run = repro(id);
    EXPECT_THAT(run.output + run.errors, HasSubstr("got " + arguments));
  }
}

TEST_F(PythonFile, AKeywordThatIsNotListedIsPassedOnlyWhenItMatters) {
  write("DTYPES = ['float32']\nOPERATORS = {'add.Tensor': lambda x, y: x}");
  const std::string call = "add.Tensor/values/0/self=float32:2/other=0";
  EXPECT_EQ(repro(call).status.code, 0);
  EXPECT_THAT(repro(call + "/alpha=2").output, HasSubstr("unexpected keyword argument 'alpha'"));
}

TEST_F(PythonFile, ReadsEverySchemaAsTheHarnessDoes) {
  const Captured run = capture({.words = {"python3", "-B", "-c", R"(
from assay._bridge.schemas import read_table
for name, schema in read_table().items():
    words = [f"{p.name}{'*' * p.keyword_only}{'!' * p.written}" for p in schema.parameters]
    print(name, *words, len(schema.results))
)"},
                                .directory = own_installation().share() / "python"});
  ASSERT_TRUE(run.status.ok()) << run.errors;
  const std::string lines = "\n" + run.output;
  for (const Schema& schema : schemas()) {
    std::string line = "\n" + schema.name;
    for (const Parameter& each : schema.parameters) {
      line += " " + each.name + (each.keyword_only ? "*" : "") + (each.type.written ? "!" : "");
    }
    line += " " + std::to_string(schema.results.size()) + "\n";
    EXPECT_NE(lines.find(line), std::string::npos) << line;
  }
}

TEST_F(PythonFile, DtypesAreDeclaredByGlobOrFoundByTrying) {
  const std::string operators = R"(
def only_doubles(x):
    if x.format != "d":
        raise NotImplementedError
    return x
OPERATORS = {"exp": only_doubles, "expm1": only_doubles, "alias": lambda x: x}
)";
  write(operators);
  const Reported tried = assay("list", {});
  EXPECT_THAT(entry(tried, "exp")["dtypes"], ElementsAre("float64"));
  EXPECT_THAT(entry(tried, "alias")["dtypes"],
              AllOf(testing::SizeIs(11), Not(testing::Contains("bfloat16"))));
  EXPECT_THAT(entry(tried, "neg")["dtypes"], testing::IsEmpty());

  write(operators + "DTYPES = {'exp*': ['float32'], '*': ['int8', 'bool']}");
  const Reported declared = assay("list", {});
  EXPECT_THAT(entry(declared, "expm1")["dtypes"], ElementsAre("float32"));
  EXPECT_THAT(entry(declared, "alias")["dtypes"], ElementsAre("bool", "int8"));
}

TEST_F(PythonFile, OptionsReachConfigureBeforeTheDeclarationsAreRead) {
  const std::string source = negation + R"(
def configure(label="none"):
    global VERSION, CAPABILITIES, MAX_RANK
    VERSION, CAPABILITIES, MAX_RANK = label, ["strided"], 3
)";
  write(source);
  const Reported run = smoke({"neg"}, {"--check", "layout", "-o", "label=a=b"});
  EXPECT_TRUE(run.status.ok()) << run.output << run.errors;
  EXPECT_EQ(run.json["backend"]["version"], "a=b");
  EXPECT_EQ(run.json["backend"]["max_rank"], 3);
  EXPECT_THAT(run.json["backend"]["capabilities"], ElementsAre("strided"));
  EXPECT_THAT(refusal(source, {"-o", "lable=1"}), AllOf(HasSubstr("'lable'"), HasSubstr("label=")));
  EXPECT_THAT(refusal(negation, {"-o", "label=1"}), HasSubstr("defines no `configure`"));
}

TEST_F(PythonFile, AMistakeInTheDeclarationsIsNamed) {
  for (const auto& [line, words] : std::map<std::string, std::string>{
           {"del OPERATORS", "must define OPERATORS"},
           {"OPERATORS['sigmiod'] = neg", "unknown overload 'sigmiod'; did you mean 'sigmoid'?"},
           {"OPERATORS['mul'] = neg", "'mul.Tensor'"},
           {"OPERATORS['exp'] = 3", "OPERATORS['exp'] is int, not a function"},
           {"OPERATORS['mm'] = neg", "takes (x), which does not fit mm(Tensor self, Tensor mat2)"},
           {"DTYPES = ['flaot32']", "did you mean 'float32'?"},
           {"DTYPES = 'float32'", "must be a list"},
           {"DTYPES = {'ngx': []}", "matches nothing"},
           {"DTYPES = ['bfloat16']", "only through `from_dlpack`"},
           {"CAPABILITIES = ['strides']", "did you mean 'strided'?"},
           {"MAX_RANK = '4'", "MAX_RANK must be int"},
           {"vjp = 1", "`vjp` must be a function"},
           {"from_dlpack = from_buffer = neg", "keep one"}}) {
    EXPECT_THAT(refusal(negation + line), AllOf(HasSubstr(words), Not(HasSubstr("Traceback"))));
  }
}

TEST_F(PythonFile, ANearMissOfAKnownNameIsAnErrorThatNamesTheRightOne) {
  for (const auto& [lines, right] : std::map<std::string, std::string>{
           {"CAPABILITES = ['strided']", "CAPABILITIES"},
           {"capability = ['strided']\nassert capability", "CAPABILITIES"},
           {"del DTYPES\nDTYPE = ['float32']", "DTYPES"},
           {"del DTYPES\ndtypes = []\ndtypes.append('float32')", "DTYPES"},
           {"del DTYPES\nDTPYES = {'*': ['float32']}", "DTYPES"},
           {"operators = OPERATORS\ndel OPERATORS", "OPERATORS"},
           {"MAX_RANKS = 4", "MAX_RANK"},
           {"def configure():\n  global MaxWorkers\n  MaxWorkers = 1", "MAX_WORKERS"},
           {"VERSOIN = '1'", "VERSION"},
           {"def from_dlpak(x): pass", "from_dlpack"},
           {"from copy import copy as tohost", "to_host"},
           {"def Vjp(function, primals, cotangents): pass", "vjp"}}) {
    EXPECT_THAT(refusal(negation + lines), HasSubstr("did you mean `" + right + "`?")) << lines;
  }
  EXPECT_THAT(refusal(negation + "def configur(label): pass", {"-o", "label=1"}),
              HasSubstr("defines `configur`"));
}

TEST_F(PythonFile, ItsOwnNamesAreNoNearMisses) {
  write(negation + R"(
import operator, types
device, name, dtype, version, SAME = "cpu", "mine", "float32", "1", "same"
def jvp(): pass
def _to_host(): pass
configured = False
max_rank = 4
assert max_rank > 0

CAPABILITIES = []
CAPABILITES = ["strided"]

library = sys.modules["library"] = types.ModuleType("library")
library.frombuffer, library.MAX_WORKER = neg, 2
from library import *
)");
  const Captured run = repro("neg/values/0/self=float32:2");
  EXPECT_TRUE(run.status.ok()) << run.errors;
}

TEST_F(PythonFile, AnExceptionAtImportIsShownWithItsTraceback) {
  EXPECT_THAT(refusal("\nimport no_such_library"),
              AllOf(HasSubstr("ModuleNotFoundError"), HasSubstr("mine.py\", line 2"),
                    Not(HasSubstr("_bridge"))));
  EXPECT_THAT(refusal("def f(:"), AllOf(HasSubstr("SyntaxError"), HasSubstr("line 1")));
  EXPECT_THAT(refusal("raise SystemExit(0)"), HasSubstr("SystemExit"));
  EXPECT_THAT(refusal(negation + "def from_buffer(view): return view.oops"), HasSubstr("'oops'"));
  std::filesystem::remove(file_);
  EXPECT_THAT(assay("list", {}).errors, HasSubstr("mine.py does not exist"));
}

TEST_F(PythonFile, AnExceptionHasAStatusAndATraceback) {
  for (const auto& [type, verb] :
       std::map<std::string, std::string>{{"NotImplementedError", "refused as unsupported"},
                                          {"ValueError", "refused as invalid"},
                                          {"TypeError", "refused as invalid"},
                                          {"IndexError", "refused as invalid"},
                                          {"RuntimeError", "failed"},
                                          {"SystemExit", "failed"}}) {
    EXPECT_THAT(
        finding("raise " + type + "('why')"),
        AllOf(HasSubstr(fmt::format("{}: {}: why", verb, type)), HasSubstr("line 2, in neg")));
  }
}

TEST_F(PythonFile, ALongMessageKeepsItsEnd) {
  EXPECT_THAT(finding(R"(raise OSError("start\0" + "é" * 9000 + "end"))"),
              AllOf(HasSubstr("OSError: start"), HasSubstr("éend")));
}

TEST_F(PythonFile, AResultOfTheWrongKindIsExplained) {
  EXPECT_THAT(finding("pass"), HasSubstr("returned NoneType"));
  EXPECT_THAT(finding("return x, x"), HasSubstr("returned tuple, not one result"));
  EXPECT_THAT(finding("return 1.5"), HasSubstr("cannot read a result of type float"));
  EXPECT_THAT(finding("return x.cast('B').cast('I')"), HasSubstr("format 'I'"));
}

TEST_F(PythonFile, AnAliasIsWrongOnlyWhereAWriteCouldShowIt) {
  const std::string source = "DTYPES = ['float32']\nOPERATORS = {'clone': lambda x: x}\n";
  write(source);
  EXPECT_EQ(repro("clone/alias/0/self=float32:2").status.code, 0);
  write(source + "CAPABILITIES = ['mutate']");
  EXPECT_THAT(repro("clone/alias/0/self=float32:2").output, HasSubstr("must be a copy"));
}

TEST_F(PythonFile, AWriteToAnInputIsSeen) {
  write(negation + R"(
def spoiling(x):
    result, x[0] = neg(x), 7
    return result
OPERATORS["neg"] = spoiling
)");
  EXPECT_THAT(repro("neg/values/0/self=float32:2").output, HasSubstr("changed its input self"));
}

TEST_F(PythonFile, AnOldPythonIsRefused) {
  write(negation);
  write_file(folder_.path() / "sitecustomize.py", "import sys; sys.version_info = (3, 9, 2)");
  const Captured run =
      assay_command({"list", "--backend", file_}, {{"PYTHONPATH", folder_.path()}});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.errors, HasSubstr("set ASSAY_PYTHON to Python 3.10 or later"));
}

TEST_F(PythonFile, CanBeCounted) {
  write(negation);
  const Reported run = assay("count", {"--case", "op/neg"});
  ASSERT_TRUE(run.status.ok()) << run.errors;
  EXPECT_GT(run.json["cases"][0]["instructions"], 1000);
  EXPECT_THAT(run.output, HasSubstr("_PyEval"));
}

TEST_F(PythonFile, ImportsItsNeighboursAndMayHaveALibrarysName) {
  write_file(folder_.path() / "kernels.py", negation);
  file_ = folder_.path() / "sys.py";
  write("from kernels import *");
  EXPECT_EQ(repro("neg/values/0/self=float32:2").status.code, 0);
}

}  // namespace
}  // namespace assay::conformance
