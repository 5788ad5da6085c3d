//! The limit on chains such as `1 + 1 + ...`.
//!
//! The parser limits nesting, but reads a chain in a loop, into a tree as deep as the chain is long.
//! Planning and even dropping that tree is recursive, so its depth is checked on the tokens.

use datafusion::common::{Result, plan_err};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

/// The most operators that may lie one within another.
const LONGEST_CHAIN: usize = 4_096;

/// The stack that a thread needs for the longest chain in a debug build, with room to spare. Only the
/// part that is used takes memory.
pub const STACK_BYTES: usize = 256 << 20;

/// What has been read within one pair of brackets.
#[derive(Default)]
struct Level {
    /// Set operations and joins, which chain whole queries.
    relations: usize,
    /// The operators of the present expression, and the depth of its deepest brackets.
    operators: usize,
    inner: usize,
    /// The depth of the deepest expression that has ended.
    deepest: usize,
}

impl Level {
    fn end_expression(&mut self) {
        self.deepest = self.deepest.max(self.operators + self.inner);
        (self.operators, self.inner) = (0, 0);
    }

    /// The level around this one.
    fn close(self, around: &mut Vec<Self>) -> Self {
        let mut outer = around.pop().unwrap_or_default();
        outer.inner = outer.inner.max(self.depth());
        outer
    }

    fn depth(&self) -> usize {
        self.relations + self.deepest.max(self.operators + self.inner)
    }
}

pub(crate) fn check_chains(tokens: &[TokenWithSpan]) -> Result<()> {
    use Keyword::*;
    let (mut level, mut around) = (Level::default(), Vec::new());
    for TokenWithSpan { token, span } in tokens {
        match token {
            Token::SemiColon => level = Level::default(),
            Token::Comma => level.end_expression(),
            Token::LParen | Token::LBracket | Token::LBrace => {
                level.operators += usize::from(*token == Token::LBracket);
                around.push(std::mem::take(&mut level));
            }
            Token::RParen | Token::RBracket | Token::RBrace => level = level.close(&mut around),
            Token::Word(word) => match word.keyword {
                UNION | EXCEPT | INTERSECT | JOIN => {
                    level.end_expression();
                    level.relations += 1;
                }
                // The branches of a `CASE` lie side by side, and within the operators before it.
                CASE => around.push(std::mem::take(&mut level)),
                WHEN | THEN => level.end_expression(),
                END if !around.is_empty() => level = level.close(&mut around),
                AND | OR | XOR | IS | IN | LIKE | ILIKE | AT => level.operators += 1,
                _ => {}
            },
            Token::Whitespace(_)
            | Token::Number(..)
            | Token::SingleQuotedString(_)
            | Token::Placeholder(_)
            | Token::Period => {}
            _ => level.operators += 1,
        }
        if level.depth() > LONGEST_CHAIN {
            return plan_err!(
                "line {}: a chain of operators is past the limit of {LONGEST_CHAIN}. Write IN (...) \
                 for many ORs, put the terms in a table, or group them in parentheses",
                span.start.line
            );
        }
    }
    Ok(())
}
