import { answerQuery } from '../sysml/cypher/child.ts';

void answerQuery();
