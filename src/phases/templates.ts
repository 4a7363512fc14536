import type { Template } from './sentinel.ts';

/** Each step is a change that a worker can make, and each artifact fits any language. */
export const DEFAULT_TEMPLATES: Record<string, Template> = {
  planning: {
    name: 'Planning',
    description: 'Decide what is to be built, and how.',
    steps: [
      'Write the goals, the non-goals and the requirements in docs/requirements.md',
      'Describe the components and how data flows between them in docs/architecture.md',
    ],
    artifacts: ['docs/requirements.md', 'docs/architecture.md'],
  },
  foundation: {
    name: 'Foundation',
    description: 'A project that builds, with room for the first feature.',
    steps: [
      'Set up the source layout, the package manifest and the build',
      'Add a .gitignore for build output and local settings',
      'Write a README.md that says what the project is and how to build it',
    ],
    artifacts: ['README.md', '.gitignore'],
  },
  core_features: {
    name: 'Core features',
    description: 'The smallest version that is of use.',
    steps: ['Build the data model, with tests', 'Build the main use case from end to end, with tests'],
  },
  implementation: {
    name: 'Implementation',
    description: 'Build what the requirements ask for.',
    steps: ['Implement the requirements that are still open, with tests', 'Handle invalid input and failures'],
  },
  testing: {
    name: 'Testing',
    description: 'Tests that fail when the product breaks.',
    steps: ['Add unit tests for the logic that has none', 'Add a test of the main use case from end to end'],
    artifacts: ['**/*{test,Test,spec}*'],
  },
  documentation: {
    name: 'Documentation',
    description: 'What a new user and a new contributor need.',
    steps: [
      'Explain installation and first use in README.md',
      'Document the public interface and the settings in docs/',
    ],
    artifacts: ['README.md', 'docs/**'],
  },
  deployment: {
    name: 'Deployment',
    description: 'A release that can be repeated and undone.',
    steps: [
      'Add a pipeline that builds and tests every change',
      'Describe how to release and how to roll back in docs/deployment.md',
    ],
    artifacts: ['docs/deployment.md'],
  },
};
