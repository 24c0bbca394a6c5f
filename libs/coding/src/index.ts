export { CodingModule } from './coding.module.js';
