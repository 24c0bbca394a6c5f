import all from '../jest.config.js';

export default { ...all, rootDir: '..', roots: ['<rootDir>/apps', '<rootDir>/libs'] };
