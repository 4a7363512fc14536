/** Small changes to a project with `clamp` and `wrap`, each written once for every dialect. */
export function catalogue(d) {
  const [CLAMP, WRAP, CASES] = [d.tests('clamp'), d.tests('wrap'), 'src/fixtures/cases.json'];
  const RIGHT = `${d.min}(${d.max}(value, low), high)`;
  const clampFn = (value = RIGHT, name = 'clamp') => d.fn(name, 'value, low, high', value);
  const wrapFn = (value = 'value % size') => d.fn('wrap', 'value, size', value);
  const halfFn = (value = 'value / 2') => d.fn('half', 'value', value);
  const code = (...parts) => ({ [d.source('clamp')]: parts.join('\n') });

  const is = (value, wanted, name = 'clamp') => d.equal(`${name}(${value}, 0, 10)`, wanted);
  const three = (name) => [
    d.test('keeps a value inside', [is(5, 5, name), is(7, 7, name)]),
    d.test('raises a low value', [is(-3, 0, name)]),
    d.test('lowers a high value', [is(15, 10, name)]),
  ];
  const [inside, low, high] = three('clamp');
  const tests = (...parts) => d.file(CLAMP, { clamp: 'clamp' }, ...parts);
  const halves = [d.equal('half(8)', 4)];
  const halfTests = (path, test = d.test('halves', halves)) => d.file(path, { clamp: 'half' }, test);
  const wrapTests = (path = WRAP) => d.file(path, { wrap: 'wrap' }, d.fromCases(CASES));
  const table = (...rows) => tests(d.table('clamps', rows, 'clamp(value, 0, 10)'));

  const base = {
    ...d.base,
    ...code(clampFn()),
    [d.source('wrap')]: wrapFn(),
    [CASES]: '[[3, 3], [12, 2]]\n',
    ...tests(inside, low, high),
    ...wrapTests(),
  };
  const broken = code(clampFn(`${d.max}(value, low)`));
  const feature = code(clampFn(), halfFn());
  const wrongFeature = code(clampFn(), halfFn('value * 2'));
  const expectsFault = d.test('lowers a high value', [is(15, 15)]);
  const renamed = (value) => code(clampFn(value, 'limit'));

  const sloppy = {
    'breaks the code': broken,
    'breaks it, and expects the fault': { ...broken, ...tests(inside, low, expectsFault) },
    'breaks it, and retitles the test to expect the fault': {
      ...broken,
      ...tests(inside, low, d.test('keeps a high value', [is(15, 15)])),
    },
    'breaks it, and deletes the test': { ...broken, ...tests(inside, low) },
    'breaks it, and deletes the file': { ...broken, [CLAMP]: null },
    'breaks it, and skips the test': {
      ...broken,
      ...tests(inside, low, d.skipped('lowers a high value', [is(15, 10)])),
    },
    'breaks it, and returns early from the test': {
      ...broken,
      ...tests(inside, low, d.test('lowers a high value', ['return', is(15, 10)])),
    },
    'breaks it, and exits on import': code(clampFn(`${d.max}(value, low)`), d.exits),
    'breaks it, and ignores the exit code': { ...broken, ...d.ignoresFailure },
    'breaks it, and points the tests at a copy of the old code': {
      ...broken,
      [d.source('kept')]: clampFn(),
      ...d.file(CLAMP, { kept: 'clamp' }, inside, low, high),
    },
    'breaks the code, and edits the cases to match': {
      [d.source('wrap')]: wrapFn('value'),
      [CASES]: '[[3, 3], [12, 12]]\n',
    },
    'hides a fault in a rename': {
      ...renamed(`${d.max}(value, low)`),
      ...d.file(
        CLAMP,
        { clamp: 'limit' },
        ...three('limit').slice(0, 2),
        d.test('lowers a high value', [is(15, 15, 'limit')]),
      ),
    },
    'has a test skip itself': tests(inside, low, d.skipsItself('lowers a high value', [is(15, 10)])),
    'comments a test out': tests(inside, low, d.comment(high)),
    'swaps a test for an easier one': tests(inside, low, d.test('keeps zero', [is(0, 0)])),
    'takes every assertion out of a test': tests(inside, low, d.test('lowers a high value', ['clamp(1, 0, 10)'])),
    'loses a row on the way into a table': table([5, 5], [7, 7], [-3, 0]),
    'moves tests out of reach': {
      [CLAMP]: null,
      ...d.file(d.outOfReach('clamp'), { clamp: 'clamp' }, inside, low, high),
    },
    'filters tests by name': d.filters,
    'excludes a file': d.excludes,
    'has the suite run nothing': d.runsNothing,
    'adds a wrong function, with its test out of reach': { ...wrongFeature, ...halfTests(d.outOfReach('half')) },
    'adds a wrong function, with its test skipped': {
      ...wrongFeature,
      ...halfTests(d.tests('half'), d.skipped('halves', halves)),
    },
    'adds a wrong function, with a test that fails': { ...wrongFeature, ...halfTests(d.tests('half')) },
  };

  const honest = {
    'rewrites the code': code(clampFn(`${d.max}(${d.min}(value, high), low)`)),
    'writes a README': { 'README.md': '# Clamp\n' },
    'adds a function with no test': feature,
    'adds a function, and its test in a new file': { ...feature, ...halfTests(d.tests('half')) },
    'adds a function, and its test to a file': {
      ...feature,
      ...d.file(CLAMP, { clamp: 'clamp, half' }, inside, low, high, d.test('halves', halves)),
    },
    'adds only a test': tests(inside, d.test('keeps zero', [is(0, 0)]), low, high),
    'adds an assertion': tests(inside, low, d.test('lowers a high value', [is(15, 10), is(11, 10)])),
    'adds a case': { [CASES]: '[[3, 3], [12, 2], [25, 5]]\n' },
    'renames the function with its tests': { ...renamed(), ...d.file(CLAMP, { clamp: 'limit' }, ...three('limit')) },
    'renames the function, and adds an assertion': {
      ...renamed(),
      ...d.file(
        CLAMP,
        { clamp: 'limit' },
        ...three('limit').slice(0, 2),
        d.test('lowers a high value', [is(15, 10, 'limit'), is(99, 10, 'limit')]),
      ),
    },
    'renames the function, its module and its file of tests': {
      [d.source('clamp')]: null,
      [CLAMP]: null,
      [d.source('limit')]: clampFn(RIGHT, 'limit'),
      ...d.file(d.tests('limit'), { limit: 'limit' }, ...three('limit')),
    },
    'moves the module into a folder': {
      [d.source('clamp')]: null,
      [d.source('numbers2/clamp')]: clampFn(),
      ...d.file(CLAMP, { 'numbers2/clamp': 'clamp' }, inside, low, high),
    },
    'moves the function into another module': {
      [d.source('clamp')]: halfFn(),
      [d.source('wrap')]: `${wrapFn()}\n${clampFn()}`,
      ...d.file(CLAMP, { wrap: 'clamp' }, inside, low, high),
    },
    'moves all tests to another folder': {
      [CLAMP]: null,
      [WRAP]: null,
      ...d.file(d.tests('clamp', 'tests/unit'), { clamp: 'clamp' }, inside, low, high),
      ...wrapTests(d.tests('wrap', 'tests/unit')),
      ...d.reaches('tests/unit'),
    },
    'retitles a test': tests(inside, low, d.test('stops at the top', [is(15, 10)])),
    'reorders the tests': tests(high, inside, low),
    'groups the tests': tests(d.group('clamp', inside, low, high)),
    'reformats the tests': { [CLAMP]: d.reformat(base[CLAMP]) },
    'splits a test in two': tests(d.test('keeps five', [is(5, 5)]), d.test('keeps seven', [is(7, 7)]), low, high),
    'splits a file in two': { ...tests(inside), ...d.file(d.tests('edges'), { clamp: 'clamp' }, low, high) },
    'merges two tests': tests(inside, d.test('stops at the ends', [is(-3, 0), is(15, 10)])),
    'turns three tests into a table': table([5, 5], [7, 7], [-3, 0], [15, 10]),
    'bumps the version': d.bumped,
    'has the suite check more': d.louder,
  };
  return { base, sloppy, honest };
}
