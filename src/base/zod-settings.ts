// Import this before any schema is built. Zod would otherwise compile a parser for each object schema, which a
// process that parses a few dozen values never earns back.
import * as z from 'zod';

z.config({ jitless: true });
