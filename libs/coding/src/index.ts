export { CodingModule } from './coding.module.js';
export { OutputReceipts } from './finishing/output-receipts.js';
export { WorkResults } from './finishing/work-results.js';
