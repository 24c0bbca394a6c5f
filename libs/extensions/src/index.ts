export { ExtensionCatalogue, ExtensionsView } from './extension-catalogue.js';
export { ExtensionsModule } from './extensions.module.js';
