// Loaded into the product by company.ts. It answers for names under .test, so that no lookup leaves the machine.
import dns from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';

const known = JSON.parse(process.env.TEST_HOSTS ?? '{}');
const [withCallback, withPromise] = [dns.lookup, dns.promises.lookup];
const isUnknown = (name) => name.endsWith('.test') && !known[name];
const notFound = (name) => Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: 'ENOTFOUND' });

dns.lookup = (name, ...rest) =>
  isUnknown(name) ? process.nextTick(rest.at(-1), notFound(name)) : withCallback(known[name] ?? name, ...rest);
dns.promises.lookup = (name, options) =>
  isUnknown(name) ? Promise.reject(notFound(name)) : withPromise(known[name] ?? name, options);
syncBuiltinESMExports();
