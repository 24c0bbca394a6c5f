// The tests' misbehaving proxy, for benchmarks, which run without a TypeScript loader.
import { readFileSync } from 'node:fs';
import { transform } from 'sucrase';

const source = readFileSync(new URL('../support/flaky-link.ts', import.meta.url), 'utf8');
const { code } = transform(source, { transforms: ['typescript'], disableESTransforms: true });

export const { flakyLink } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
