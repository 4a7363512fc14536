/** What a path is by convention. A wrong guess costs a run of the suite, or a risk for a person to waive. */

function anyOf(...patterns: RegExp[]) {
  return (path: string) => patterns.some((pattern) => pattern.test(path));
}

export const CODE_EXTENSIONS =
  'js cjs mjs jsx ts cts mts tsx py rs go rb php java kt scala cs swift dart ex exs c cc cpp sh bash bats ps1 t'.split(
    ' ',
  );
export const isCode = anyOf(new RegExp(`\\.(${CODE_EXTENSIONS.join('|')})$`, 'i'));

/** Named as runners expect a file of tests to be. */
export const hasTestName = anyOf(
  /([._-]test|\.(tests|spec|e2e-spec|cy))\.\w+$|_spec\.(rb|js)$|(^|\/)(tests?|test_[^/]*)\.\w+$|^test-[^/]*$/i,
  /^test[^/]*\.py$|(Tests?|Spec|IT)\.(java|kt|scala|cs|swift|php)$|\.bats$/,
);

export const isFixture = anyOf(
  /(^|\/)(test[_-]?(data|utils?|helpers?|setup)(\/|\.\w+$)|(__)?(fixtures?|snapshots)(__)?\/(?!.*\.tsx$))|^expected\//i,
  /\.(snap|snapshot|golden|ambr|expected|feature)$|(^|\/)expected[^/]*\.(txt|json|out|csv|ya?ml)$/i,
);

/** Deep in the source, `spec`, `e2e` or `commands/test` may as well be the product. */
const isInTestFolder = anyOf(
  /(^|\/)(?<!(commands?|cmd)\/)(tests?|cypress|__tests__)\//i,
  /(\.|(^|\/)(unit|integration|e2e|system|acceptance|smoke)[_-]?)tests?\//i,
  /^(?!(.*\/)?(src|lib|app|pkg|internal|cmd)\/)(.*\/)?(specs?|e2e|goldens?)\/(?!.*\.md$)/i,
);

/** A test, or something that only tests use. */
export const isTestFile = (path: string) =>
  (isCode(path) && hasTestName(path)) || isFixture(path) || isInTestFolder(path);

/** A file whose whole job is to say how checks run, or that a runner would load unasked. */
export const isRunnerFile = anyOf(
  /(^|\/)(jest|vitest|vite|playwright|cypress|karma|ava|wdio|babel|eslint|nyc|web-test-runner)\.(conf|config|setup|workspace|projects)[\w.-]*$/i,
  /(^|\/)\.(mocharc|taprc|nycrc|c8rc|babelrc|swcrc|eslintrc|eslintignore|prettierignore|yarnrc|pnpmfile|pnp)[\w.]*$/i,
  /(^|\/)(setupTests\.\w+|node\.config\.json|bunfig\.toml|biome\.jsonc?|turbo\.json|lerna\.json|nx\.json|jasmine\.json)$/i,
  /(^|\/)(node_modules|__mocks__|\.yarn\/(releases|plugins))(\/|$)/i,
  /(^|\/)(conftest|noxfile|sitecustomize|usercustomize)\.py$|\.(pth|pyc)$|\.(dist|egg)-info\//i,
  /(^|\/)\.?(pytest\.(ini|toml)|tox\.(ini|toml)|coveragerc|mypy\.ini|ruff\.toml|flake8|pylintrc|pyrightconfig\.json)$/i,
  // `python -m NAME` looks in the current folder first.
  /^(src\/)?(_?pytest|pluggy|unittest|doctest|coverage|venv|\.venv|pip)(\.py$|\/.*\.py$|$)|^\.?venv\//i,
  /(^|\/)(\.cargo\/config(\.toml)?|nextest\.toml|go\.work|\.golangci\.\w+|\.rspec|Rakefile|phpunit\.xml[\w.]*)$/i,
  /(^|\/)(\.?justfile|Taskfile\.ya?ml|gradlew|mvnw|\.gitattributes)$|^\.mvn\//i,
);

/** Says what to install. New tests may need what it adds. */
export const isDependencyList = anyOf(
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|pyproject\.toml|Cargo\.toml|go\.(mod|sum))$/,
  /\.lock$|requirements[\w/-]*\.txt$|(^|\/)(Gemfile|Pipfile|pom\.xml|build\.gradle(\.kts)?)$/,
);
