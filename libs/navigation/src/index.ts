export { NavigationModule } from './navigation.module.js';
export { NavigationView, viewNavigation } from './navigation-view.js';
