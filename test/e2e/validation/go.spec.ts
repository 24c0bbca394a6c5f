import { expect, test } from '@jest/globals';
import { needing, workbench } from './workbench.js';

needing(['go version', 'gofmt </dev/null'], 'Go', () => {
  const project = workbench();
  const module = (files: object) => project({ 'go.mod': 'module example.test/calc\n\ngo 1.19\n', ...files });
  const tests = (body: string) => `package calc\n\nimport "testing"\n\n${body}\n`;

  test('counts tests and subtests, and narrows by package or by plain text', async () => {
    const { validate } = module({
      'a_test.go': tests('func TestAdds(t *testing.T) { t.Run("zero", func(*testing.T) {}) }'),
      'sub/b_test.go': tests('func TestOther(t *testing.T) {}\nfunc TestLater(t *testing.T) { t.Skip() }'),
    });
    expect(await validate('test')).toMatchObject({
      success: true,
      command: 'go test ./...',
      tests_passed: 3,
      tests_skipped: 1,
    });
    expect(await validate('', { packages: ['./sub'] }, 'go_test')).toMatchObject({ tests_passed: 1 });
    expect(await validate('test', { test: { filter: 'Other' } })).toMatchObject({ tests_passed: 1 });
    expect(await validate('test', { test: { filter: '.*' } })).toMatchObject({ error_kind: 'tests_missing' });
    for (const pattern of ['-exec=true', '../other', '/tmp']) {
      expect(await validate('', { packages: [pattern] }, 'go_test')).toMatchObject({ error_kind: 'check_unavailable' });
    }
  });

  test('names failing tests by kind and place', async () => {
    const { validate, name } = module({
      'sub/a_test.go': tests(
        'func TestAdds(t *testing.T) { t.Errorf("got 41") }\nfunc TestCrashes(t *testing.T) { panic("no") }',
      ),
    });
    const result = await validate('test');
    expect(result.failed_test_details).toEqual([
      { name: 'TestAdds', kind: 'assertion', path: `${name}/sub/a_test.go`, line: 5 },
      { name: 'TestCrashes', kind: 'panic', path: `${name}/sub/a_test.go`, line: 6 },
    ]);
    expect(result.first_failure).toContain('got 41');
  });

  test('lists compile errors for test and for check', async () => {
    const { validate, name } = module({
      'sub/a.go': 'package calc\n\nvar N int = "one"\n',
      'sub/a_test.go': 'package calc\n',
    });
    for (const action of ['test', 'check']) {
      expect(await validate(action)).toMatchObject({
        error_kind: 'validation_failed',
        diagnostics: [
          { path: `${name}/sub/a.go`, line: 3, column: 13, message: expect.stringContaining('cannot use') },
        ],
      });
    }
  });

  test('a module with no tests is vetted and formatted, but proves nothing as a test', async () => {
    const { validate } = module({ 'a.go': 'package calc\n', 'testdata/odd.go': 'package  (' });
    expect(await validate('test')).toMatchObject({ error_kind: 'tests_missing', zero_tests_run: true });
    expect(await validate('check')).toMatchObject({ success: true, command: 'go vet ./...' });
    expect(await validate('format_check')).toMatchObject({ success: true });
  });

  test('vet and gofmt findings fail', async () => {
    const { validate, name } = module({ 'a.go': 'package calc\nimport "fmt"\nfunc F() { fmt.Printf("%d", "x") }\n' });
    expect(await validate('lint')).toMatchObject({ success: false, diagnostics: [{ path: `${name}/a.go`, line: 3 }] });
    expect(await validate('format_check')).toMatchObject({ success: false, diagnostics: [{ path: `${name}/a.go` }] });
  });

  test('a go.work runs each module', async () => {
    const member = (dir: string) => ({
      [`${dir}/go.mod`]: `module example.test/${dir}\n\ngo 1.19\n`,
      [`${dir}/a_test.go`]: tests('func TestA(t *testing.T) {}'),
    });
    const { validate } = project({
      'go.work': 'go 1.19\n\nuse (\n\t./a\n\t./b // second\n)\n',
      ...member('a'),
      ...member('b'),
    });
    expect(await validate('test')).toMatchObject({ success: true, tests_passed: 2 });
  });

  test('a newer toolchain is named, not downloaded', async () => {
    const { validate } = module({ 'go.mod': 'module example.test/calc\n\ngo 1.999\n', 'a_test.go': 'package calc\n' });
    expect(await validate('test')).toMatchObject({
      error_kind: 'toolchain_missing',
      error: expect.stringContaining('1.999'),
    });
  });
});
