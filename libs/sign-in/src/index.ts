export { Links } from './links.js';
export { LOOPBACK, aliasAt, aliasesOf } from './loopback.js';
export { SignInOptions } from './options.js';
export { field, fieldValues } from './pages/form.js';
export { type Html, html } from './pages/html.js';
export { PageController } from './pages/page-controller.js';
export { type Page, alert, problemPage, renderPage, sendPage } from './pages/page.js';
export { SignInModule } from './sign-in.module.js';
export { SignIns } from './sign-ins.js';
