import { repository } from '../../support/folders.js';

/** A small package whose one test fails: `total` subtracts. */
export const brokenShop = () =>
  repository({
    'package.json': JSON.stringify({ name: 'shop', scripts: { test: 'node --test' } }),
    'cart.js': 'exports.total = (price, tax) => price - tax;\n',
    'cart.test.js': `require('node:test')('adds tax', () => require('assert').equal(require('./cart.js').total(2, 3), 5));\n`,
  });

export const FIX = { changes: [{ path: 'cart.js', edits: [{ old_text: 'price - tax', new_text: 'price + tax' }] }] };
