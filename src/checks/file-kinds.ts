/** What a path is by convention. A wrong guess costs a run of the suite, or a risk for a person to waive. */

const anyOf =
  (...patterns: RegExp[]) =>
  (path: string) =>
    patterns.some((pattern) => pattern.test(path));

export const isCode = anyOf(
  /\.([cm]?[jt]sx?|py|rs|go|rb|php|java|kt|scala|cs|swift|dart|exs?|c|cc|cpp|sh|bash|bats|ps1|t)$/i,
);

/** Named as runners expect a file of tests to be. */
export function isNamedAsTest(path: string): boolean {
  return isCode(path) && hasTestName(path);
}

const hasTestName = anyOf(
  /([._-]test|\.(tests|spec|e2e-spec|cy))\.\w+$|_spec\.(rb|js)$/i,
  /(^|\/)(tests?|test_[^/]*)\.\w+$|^test-[^/]*$/i,
  /(^|\/)test[_-]?(utils?|helpers?|setup)\.\w+$/i,
  /^test[^/]*\.py$/,
  /(Tests?|Spec|IT)\.(java|kt|scala|cs|swift|php)$/,
  /\.bats$/,
);

const isTestMaterial = anyOf(
  /(^|\/)(tests?|e2e|cypress|test[_-]?(data|utils?|helpers?)|goldens?|__(tests|snapshots|fixtures)__)(\/|$)/i,
  /(\.|(^|\/)(unit|integration|e2e|system|acceptance|smoke)[_-]?)tests?\//i,
  /(^|\/)specs?\/(?!.*\.md$)/i,
  /^(fixtures|snapshots|expected)\//i,
  /\.(snap|snapshot|golden|ambr|expected|feature)$|(^|\/)expected[^/]*\.(txt|json|out|csv|ya?ml)$/i,
);

/** A test, or something that only tests use. */
export function isTestFile(path: string): boolean {
  return isNamedAsTest(path) || isTestMaterial(path);
}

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

export const isMakefile = anyOf(/(^|\/)(GNU)?makefile$|\.mk$/i);

/** Says what to install. New tests may need what it adds. */
export const isDependencyList = anyOf(
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|pyproject\.toml|Cargo\.toml|go\.(mod|sum))$/,
  /\.lock$|requirements[\w/-]*\.txt$|(^|\/)(Gemfile|Pipfile|pom\.xml|build\.gradle(\.kts)?)$/,
);
