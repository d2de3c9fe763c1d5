// This is a recursive-descent parser for the part of Python's expression grammar that specs use.

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.h"
#include "spec/code/code_text.h"
#include "spec/expression/syntax.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

struct Infix {
  std::string_view token;
  Op op;
  int level;  // Higher binds tighter. Comparisons are 0.
};

// clang-format off
constexpr std::array<Infix, 18> kInfixes{{
    {"==", Op::kEqual, 0}, {"!=", Op::kNotEqual, 0}, {"<", Op::kLess, 0}, {"<=", Op::kLessEqual, 0},
    {">", Op::kGreater, 0}, {">=", Op::kGreaterEqual, 0}, {"in", Op::kIn, 0},
    {"|", Op::kBitOr, 1}, {"^", Op::kBitXor, 2}, {"&", Op::kBitAnd, 3},
    {"<<", Op::kShiftLeft, 4}, {">>", Op::kShiftRight, 4},
    {"+", Op::kAdd, 5}, {"-", Op::kSubtract, 5},
    {"*", Op::kMultiply, 6}, {"/", Op::kDivide, 6}, {"//", Op::kFloorDivide, 6},
    {"%", Op::kModulo, 6},
}};
// clang-format on

size_t LexemeLength(std::string_view text) {
  const char first = text[0];
  if (first == '"' || first == '\'') return std::min(text.find(first, 1), text.size() - 1) + 1;
  const bool number = absl::ascii_isdigit(first) ||
                      (first == '.' && text.size() > 1 && absl::ascii_isdigit(text[1]));
  if (number || IsWordPart(first)) {
    const bool decimal = number && !text.starts_with("0x") && !text.starts_with("0X");
    size_t end = 1;
    for (; end < text.size(); ++end) {
      const char c = text[end];
      const bool sign =
          decimal && (c == '+' || c == '-') && absl::ascii_tolower(text[end - 1]) == 'e';
      if (!IsWordPart(c) && c != '.' && !sign) break;
    }
    return end;
  }
  for (const std::string_view pair : {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (text.starts_with(pair)) return 2;
  }
  return 1;
}

Object ParseNumber(std::string_view token) {
  std::string digits = Lower(token);
  std::erase(digits, '_');
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0o") ? 8
                   : digits.starts_with("0b") ? 2
                                              : 10;
  const char* begin = digits.data() + (base == 10 ? 0 : 2);
  const char* end = digits.data() + digits.size();
  const bool is_float = base == 10 && digits.find_first_of(".e") != std::string::npos;
  int64_t whole = 0;
  double real = 0;
  const auto [stop, error] =
      is_float ? std::from_chars(begin, end, real) : std::from_chars(begin, end, whole, base);
  if (error == std::errc::result_out_of_range) {
    throw BadInput("{} is beyond the limit of 64 bits", Quote(token));
  }
  if (error != std::errc() || stop != end || (base == 10 && digits[0] == '0' && whole != 0)) {
    throw BadInput("{} is not a number; write it as 12, 0x1f, 0.5 or 1e-3", Quote(token));
  }
  return is_float ? Object::Float(real) : Object::Int(whole);
}

void CheckDepth(size_t depth) {
  if (depth > kMaxExpressionDepth) {
    throw BadInput("it is nested deeper than the limit of {}; split it up", kMaxExpressionDepth);
  }
}

void Append(Term& parent, Term operand) {
  // Each clause of a comprehension runs inside the one before.
  const uint32_t inside = parent.op == Op::kComprehension ? 1 : 0;
  parent.depth = std::max(parent.depth + inside, operand.depth + 1);
  CheckDepth(parent.depth);
  parent.operands.push_back(std::move(operand));
}

template <typename... Terms>
Term Make(Op op, Terms... operands) {
  Term term{.op = op};
  (Append(term, std::move(operands)), ...);
  return term;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { Advance(); }

  Term Whole() {
    Term term = Conditional();
    if (token_ == ",") term = Items(std::move(term), "");
    if (!token_.empty()) Refuse("an operator");
    return term;
  }

 private:
  std::string_view Advance() {
    previous_ = token_;
    while (!rest_.empty() && absl::ascii_isspace(rest_[0])) rest_.remove_prefix(1);
    token_ = rest_.substr(0, rest_.empty() ? 0 : LexemeLength(rest_));
    rest_.remove_prefix(token_.size());
    return previous_;
  }

  bool Take(std::string_view token) {
    if (token_ != token) return false;
    Advance();
    return true;
  }

  void Expect(std::string_view token) {
    if (!Take(token)) Refuse(token.empty() ? "an operator" : Quote(token));
  }

  [[noreturn]] void Refuse(const std::string& wanted) const {
    if (token_.empty()) throw BadInput("it ends where {} is needed", wanted);
    if (!absl::ascii_isascii(token_[0])) {
      throw BadInput("it holds a character beyond ASCII, such as a typographic dash; retype it");
    }
    const bool from_c = token_ == "&&" || token_ == "||" || token_ == "!" || token_ == "?";
    const char* hint = from_c          ? "; write and, or, not, or A if C else B, as in Python"
                       : token_ == "=" ? "; compare with =="
                                       : "";
    throw BadInput("{} stands where {} is needed{}", Quote(token_), wanted, hint);
  }

  // Every recursion that the grammar does not bound goes through here.
  Term Nested(Term (Parser::*rule)()) {
    CheckDepth(++nesting_);
    Term term = (this->*rule)();
    --nesting_;
    return term;
  }

  const Infix* FindInfix() const {
    const auto* infix = std::ranges::find(kInfixes, token_, &Infix::token);
    return infix == kInfixes.end() ? nullptr : infix;
  }

  Term Conditional() {
    Term then = Or();
    if (!Take("if")) return then;
    Term condition = Or();
    Expect("else");
    return Make(Op::kConditional, std::move(condition), std::move(then),
                Nested(&Parser::Conditional));
  }

  Term Or() {
    Term term = And();
    while (Take("or")) term = Make(Op::kOr, std::move(term), And());
    return term;
  }

  Term And() {
    Term term = Not();
    while (Take("and")) term = Make(Op::kAnd, std::move(term), Not());
    return term;
  }

  Term Not() { return Take("not") ? Make(Op::kNot, Nested(&Parser::Not)) : Chain(); }

  Term Chain() {
    Term chain = Make(Op::kChain, Binary(1));
    while (true) {
      if (Take("not")) {
        Expect("in");
        Append(chain, Make(Op::kNotIn, Binary(1)));
      } else if (const Infix* infix = FindInfix()) {
        Advance();
        Append(chain, Make(infix->op, Binary(1)));
      } else {
        return chain.operands.size() == 1 ? std::move(chain.operands[0]) : std::move(chain);
      }
    }
  }

  Term Binary(int level) {
    Term term = Unary();
    for (const Infix* infix = FindInfix(); infix != nullptr && infix->level >= level;
         infix = FindInfix()) {
      if (infix->op == Op::kBitXor && previous_ == "2") {
        throw BadInput("2^x is ambiguous here; write 2**x for a power, or (2)^x for exclusive or");
      }
      Advance();
      term = Make(infix->op, std::move(term), Binary(infix->level + 1));
    }
    return term;
  }

  Term Unary() {
    if (Take("-")) return Make(Op::kNegate, Nested(&Parser::Unary));
    if (Take("+")) return Make(Op::kPlus, Nested(&Parser::Unary));
    if (Take("~")) return Make(Op::kInvert, Nested(&Parser::Unary));
    Term term = Nested(&Parser::Atom);
    while (Take("[")) {
      term = Make(Op::kIndex, std::move(term), Nested(&Parser::Conditional));
      Expect("]");
    }
    return Take("**") ? Make(Op::kPower, std::move(term), Nested(&Parser::Unary)) : std::move(term);
  }

  Object Name() {
    if (token_.empty() || !IsWordPart(token_[0]) || IsKeyword(token_)) Refuse("a value");
    return Object::String(std::string(Advance()));
  }

  // Parses the rest of a list or a comprehension.
  Term Items(Term first, std::string_view closer) {
    Term term = Make(token_ == "for" ? Op::kComprehension : Op::kList, std::move(first));
    while (term.op == Op::kList && Take(",") && token_ != closer) Append(term, Conditional());
    while (term.op == Op::kComprehension && (token_ == "for" || token_ == "if")) {
      Term clause{.op = Advance() == "for" ? Op::kFor : Op::kIf};
      if (clause.op == Op::kFor) {
        clause.value = Name();
        Expect("in");
      }
      Append(clause, Or());
      Append(term, std::move(clause));
    }
    Expect(closer);
    return term;
  }

  Term Atom() {
    if (Take("[")) return Take("]") ? Make(Op::kList) : Items(Conditional(), "]");
    if (Take("(")) {
      if (Take(")")) return Make(Op::kList);
      Term first = Conditional();
      return Take(")") ? std::move(first) : Items(std::move(first), ")");
    }
    if (Take("True") || Take("true")) return {.value = Object::Bool(true)};
    if (Take("False") || Take("false")) return {.value = Object::Bool(false)};
    if (token_.starts_with('"') || token_.starts_with('\'')) {
      const std::string_view text = Advance();
      if (text.size() < 2 || text.back() != text[0] || text.find('\\') != std::string_view::npos) {
        throw BadInput("a string needs a closing quote, and can hold no backslash");
      }
      return {.value = Object::String(std::string(text.substr(1, text.size() - 2)))};
    }
    if (!token_.empty() && (absl::ascii_isdigit(token_[0]) || token_[0] == '.')) {
      return {.value = ParseNumber(Advance())};
    }
    const Object name = Name();
    if (!Take("(")) return {.op = Op::kName, .value = name};
    Term call = Take(")") ? Make(Op::kList) : Items(Conditional(), ")");
    if (call.op == Op::kComprehension) call = Make(Op::kList, std::move(call));
    call.op = Op::kCall;
    call.value = name;
    return call;
  }

  std::string_view rest_;
  std::string_view token_;  // The token is empty at the end of the text.
  std::string_view previous_;
  size_t nesting_ = 0;
};

}  // namespace

bool IsKeyword(std::string_view word) {
  constexpr std::array<std::string_view, 11> kKeywords{
      "and", "or", "not", "if", "else", "for", "in", "True", "False", "true", "false"};
  return std::ranges::find(kKeywords, word) != kKeywords.end();
}

Term Parse(std::string_view text) {
  if (text.size() > kMaxExpressionLength) {
    throw BadInput("it is longer than the limit of {} characters; shorten it",
                   FormatCount(kMaxExpressionLength));
  }
  // Nobody who writes just 2^20 means 22.
  if (text.starts_with("2^") && text.find_first_not_of("0123456789", 2) == std::string_view::npos) {
    return Parser("2**" + std::string(text.substr(2))).Whole();
  }
  return Parser(text).Whole();
}

}  // namespace warpsweep::spec
