import js from '@eslint/js';
import typescript from 'typescript-eslint';

export default typescript.config(
  { ignores: ['lib'] },
  js.configs.recommended,
  {
    files: ['src/**/*.ts'],
    extends: typescript.configs.recommendedTypeChecked,
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // Lumino's signals take a method and its object apart.
      '@typescript-eslint/unbound-method': 'off',
      // Names and keys are the user's text, and must never be parsed as markup.
      'no-restricted-properties': [
        'error',
        { property: 'innerHTML' },
        { property: 'outerHTML' },
        { property: 'insertAdjacentHTML' }
      ]
    }
  }
);
