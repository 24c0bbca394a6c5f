import { expect, it } from '@jest/globals';
import { findingsOf, shorten } from './run-findings.js';

const report = ({ errors, failed }) => ({
  steps: [{ tests: { passed: 0, failed, skipped: 0 } }],
  diagnostics: [{ severity: 'error', path: 'src/lib.rs', line: 3, code: 'E0308', message: 'mismatched types' }],
  failedTests: ['sums', 'rounds'].map((name) => ({ name, kind: 'panic' })),
  totals: { error: errors, warning: 1, outside: 1 },
});

it.each([
  [{ errors: 1, failed: 2 }, false, false],
  [{ errors: 2, failed: 2 }, true, false],
  [{ errors: 1, failed: 3 }, false, true],
])('says which list is cut, of %j', (totals, diagnostics_truncated, failed_test_details_truncated) => {
  expect(findingsOf(report(totals))).toMatchObject({
    diagnostics: [{ severity: 'error', file: 'src/lib.rs', line: 3, code: 'E0308', message: 'mismatched types' }],
    diagnostic_count: totals.errors,
    invalid_diagnostics_omitted: 1,
    diagnostics_truncated,
    failed_test_details_truncated,
  });
});

it('shortens the longer list first, and stops when both are empty', () => {
  const findings = findingsOf(report({ errors: 1, failed: 2 }));
  shorten(findings, 1);
  expect(findings).toMatchObject({
    failed_test_details: [{ name: 'sums', failure_kind: 'panic' }],
    failed_test_details_truncated: true,
    diagnostics_truncated: false,
  });
  shorten(findings, Infinity);
  expect(findings).toMatchObject({ failed_test_details: [], diagnostics: [], diagnostics_truncated: true });
});
