export type {
  AndOr,
  Assignment,
  Command,
  For,
  ParameterExpansionPart,
  ParsedScript,
  Redirection,
  SyntaxNode,
  Word,
  WordPart,
} from "unbash";
export { forEachChild, parse } from "unbash";
