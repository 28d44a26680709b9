// Package token defines the tokens that the preprocessor hands to the parser
// and the rewrite.
package token

// Kind classifies a token. Keywords are identifiers until the parser sees them.
type Kind uint8

// The kinds of token.
const (
	EOF    Kind = iota // ends every preprocessed stream
	Ident              // identifier or keyword
	Number             // preprocessing number, integer or floating
	Char               // character constant, with its quotes
	String             // string literal, with its quotes
	Punct              // punctuator; digraphs carry their usual spelling
	Pragma             // a whole #pragma or _Pragma; Text is what follows the word "pragma"
	Other              // a stray character, which is an error if it reaches the parser
)

// Pos is a place in the source. The zero Pos is no place.
type Pos uint32

// A Token is one preprocessing token.
type Token struct {
	Text  string
	Pos   Pos // resolves to a line, and to the macros that the token came through
	Kind  Kind
	Space bool // white space stands before it
}
