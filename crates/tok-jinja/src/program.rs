//! A compiled template: Jinja's syntax tree, with each variable resolved to a numbered slot.

use std::ops::Range;

pub type Slot = usize;

pub struct Program {
    pub body: Block,
    pub slots: usize,
    /// The names of the outermost scope, which start as the caller's variables.
    pub globals: Vec<(String, Slot)>,
    pub has_generation_blocks: bool,
    /// The strings that the template looks for in others.
    pub sought: Vec<String>,
}

/// Statements, each with its line.
pub type Block = Vec<(Statement, usize)>;

/// A block whose assignments don't outlast it.
pub struct Scope {
    /// Each slot that it assigns, and the outer one of the same name, whose value it starts with.
    pub shadows: Vec<(Slot, Slot)>,
    pub body: Block,
}

pub enum Statement {
    Emit(Expr),
    /// The text between tags, which is never escaped.
    Raw(String),
    /// Each condition with its block, and the block for none of them.
    If(Vec<(Expr, Block)>, Block),
    For(Box<For>),
    Set(Target, Expr),
    /// `set ns.a = ns.a + …`, which adds in place so that a long dialogue takes linear time.
    Grow(Slot, String, Operator, Vec<Expr>),
    Scope(Scope),
    Escape(Expr, Scope),
    Break,
    Continue,
}

pub struct For {
    pub target: Target,
    pub items: Expr,
    pub filter: Option<Expr>,
    /// The slot of `loop`.
    pub state: Slot,
    /// Whether the body asks about later items, so that the filter must see them all first.
    pub looks_ahead: bool,
    pub recursive: bool,
    pub body: Scope,
    pub otherwise: Scope,
    /// All the slots inside, which a recursive call saves.
    pub slots: Range<Slot>,
}

pub struct Macro {
    pub name: String,
    pub parameters: Vec<(String, Slot, Option<Expr>)>,
    pub caller: Slot,
    /// The slots of `varargs` and `kwargs`, if the body reads them.
    pub rest: [Option<Slot>; 2],
    pub body: Scope,
    /// All the slots inside, which a call saves.
    pub slots: Range<Slot>,
}

pub enum Target {
    Slot(Slot),
    Field(Slot, String),
    Several(Vec<Target>),
}

pub enum Expr {
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(String),
    Variable(Slot, String),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    /// The flag says whether any of Python's types has a method of that name.
    Attribute(Box<Expr>, String, bool),
    Item(Box<[Expr; 2]>),
    /// The value, then the start, the stop and the step.
    Slice(Box<[Expr; 4]>),
    Not(Box<Expr>),
    Negative(Box<Expr>),
    /// Operands that one operator joins from the left.
    Chain(Operator, Box<Expr>, Vec<Expr>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    /// The condition, and the two outcomes.
    If(Box<(Expr, Expr, Option<Expr>)>),
    Filter(Box<Expr>, String, Vec<Argument>),
    Test(Box<Expr>, String, Vec<Argument>),
    /// A test of what kind of value it is, such as `is defined`.
    Is(Box<Expr>, Kind),
    Method(Box<Expr>, String, Vec<Argument>),
    Call(Box<Expr>, Vec<Argument>),
    Macro(Box<Macro>),
    /// What a block writes.
    Capture(Scope),
    Generation(Scope),
}

pub enum Argument {
    Positional(Expr),
    Named(String, Expr),
    AllPositional(Expr),
    AllNamed(Expr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
    Add,
    Concat,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

/// What a test that takes no argument can ask a value to be.
#[derive(Clone, Copy)]
pub enum Kind {
    Boolean,
    Callable,
    Defined,
    Escaped,
    False,
    Float,
    Integer,
    Iterable,
    Mapping,
    None,
    Number,
    Sequence,
    String,
    True,
    Undefined,
}
