const TEST_FOLDER =
  /(^|\/)(tests?|specs?|e2e|testdata|test[-_]?(data|utils?|helpers?|support|fixtures?|cases)|fixtures?|goldens?|__(tests?|fixtures|snapshots|file_snapshots|mocks)__|[a-z]+Test)\//;
const TEST_FILE =
  /(^|\/)((tests?|conftest|setupTests)\.\w+|test[-_][^/]*|[^/]*[._-](tests?|spec|test-d)\.\w+|[^/]*\.(snap|snapshot|golden|expected|approved(\.\w+)?))$/;
/** Elsewhere these names belong to the product: a workflow called test.yml, a package's `spec` or `fixtures` module. */
const NO_TEST =
  /(^|\/)\.github\/|(^|\/)src\/main\/|(?<!_test)(?<!testdata\/.*)\.go$|(^|\/)(package\.json|Makefile|CMakeLists\.txt)$/;

/** Whether a file's own name says that it holds tests, which nothing else then imports. */
export function isNamedAsTest(path: string): boolean {
  return /(^|\/)(test_[^/]*\.py|[^/]*([._-](test|spec)|[a-z]Tests?)\.\w+)$/.test(path);
}

/** Whether a path is, by its name, a test or something that only tests use. */
export function isTestPath(path: string): boolean {
  return (TEST_FOLDER.test(path) || TEST_FILE.test(path)) && !NO_TEST.test(path);
}
