export { BrowserModule } from './browser.module.js';
