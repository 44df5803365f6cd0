package dev.batten.jdbc.internal;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import net.sf.jsqlparser.parser.CCJSqlParser;
import net.sf.jsqlparser.parser.CCJSqlParserConstants;
import net.sf.jsqlparser.parser.CCJSqlParserUtil;
import net.sf.jsqlparser.parser.ParseException;
import net.sf.jsqlparser.parser.Token;
import net.sf.jsqlparser.parser.TokenMgrException;
import net.sf.jsqlparser.statement.Statements;
import net.sf.jsqlparser.statement.select.PlainSelect;

/**
 * A query that has no effect, and whose result depends only on the data and on its parameters.
 *
 * @param text the SQL, without a final semicolon or comment
 * @param parameterOffsets the offset in {@code text} of each {@code ?}
 * @param selectListParameters the indexes of the parameters in any select list
 * @param fromOffset the offset of the outermost {@code FROM}, where the select list ends
 */
record ParsedQuery(
    String text,
    List<Integer> parameterOffsets,
    Set<Integer> selectListParameters,
    int fromOffset,
    boolean hasWithClause) {
  /** The prefix of the names that a merged statement adds. */
  static final String ALIAS_PREFIX = "batten_";

  private static final Pattern RESERVED_NAME =
      Pattern.compile("(?i)\\b" + ALIAS_PREFIX + "(?:index|keys|rows|query|p\\d+)\\b");

  private static final int MAX_LENGTH = 32_768;

  /** The parser's time can grow exponentially with the depth of parentheses. */
  private static final int MAX_DEPTH = 8;

  /**
   * Text that the parser and some database would split into different tokens: escapes, variables,
   * dollar quotes, JDBC escapes, an escaped {@code ?}, and unusual or nested comments.
   */
  private static final Pattern AMBIGUOUS_TEXT =
      Pattern.compile(
          "[\\\\$#@{]|\\?[?|&\\d]|//|--\\S|/\\*M?!|/\\*(?:[^*]|\\*(?!/))*+(?<=/)\\*|/\\*[^*]*/\\*");

  /** Keywords that lock, write, or read the state of a session or a sequence. */
  private static final Set<String> FORBIDDEN_WORDS =
      toWords(
          """
          for lock into insert update delete merge procedure tablesample nextval currval previous
          rownum sql_calc_found_rows\
          """);

  /** The words that may precede a parenthesis: deterministic functions, types and keywords. */
  private static final Set<String> ALLOWED_BEFORE_PARENTHESIS =
      toWords(
          """
          select from where and or not in on join using exists any all some as by distinct over
          filter having when then else case between like ilike is union except intersect lateral
          limit offset first next row group
          count sum min max avg every bool_and bool_or array_agg string_agg listagg
          row_number rank dense_rank lag lead first_value last_value
          coalesce nullif ifnull nvl greatest least cast extract date_trunc year month day
          lower upper trim ltrim rtrim length char_length character_length concat substring substr
          replace left right position locate abs round floor ceil ceiling mod sign
          char character varchar varying numeric decimal timestamp time\
          """);

  /** Why a statement is not merged. It is not an error, so it has no stack trace. */
  static final class UnsupportedSqlException extends Exception {
    private static final long serialVersionUID = 1;

    UnsupportedSqlException(String reason) {
      super(reason, null, false, false);
    }
  }

  private static Set<String> toWords(String text) {
    return Set.of(text.split("\\s+"));
  }

  static ParsedQuery parse(String sql) throws UnsupportedSqlException {
    if (sql.length() > MAX_LENGTH) {
      throw new UnsupportedSqlException("it is longer than " + MAX_LENGTH + " characters");
    }
    if (sql.isBlank() || AMBIGUOUS_TEXT.matcher(sql).find()) {
      throw new UnsupportedSqlException(
          "it has an escape, a variable or a comment that databases read differently");
    }
    if (RESERVED_NAME.matcher(sql).find()) {
      throw new UnsupportedSqlException("it uses a reserved name with the prefix " + ALIAS_PREFIX);
    }
    try {
      ParsedQuery query = scanTokens(sql);
      Statements statements = CCJSqlParserUtil.newParser(sql).Statements();
      if (statements.size() != 1 || !(statements.getFirst() instanceof PlainSelect)) {
        throw new UnsupportedSqlException("it is not a single SELECT without set operations");
      }
      return query;
    } catch (ParseException | TokenMgrException _) {
      throw new UnsupportedSqlException("it could not be parsed");
    }
  }

  private static ParsedQuery scanTokens(String sql) throws UnsupportedSqlException {
    CCJSqlParser lexer = CCJSqlParserUtil.newParser(sql);
    List<Integer> parameterOffsets = new ArrayList<>();
    Set<Integer> selectListParameters = new HashSet<>();
    var selectListDepths = new BitSet();
    boolean hasWithClause = false;
    int fromOffset = -1;
    int endOffset = 0;
    int depth = 0;
    String previous = "";
    String beforePrevious = "";
    for (Token token = lexer.getNextToken();
        token.kind != CCJSqlParserConstants.EOF;
        token = lexer.getNextToken()) {
      String word = token.image.toLowerCase(Locale.ROOT);
      int offset = token.absoluteBegin - 1;
      if (!sql.startsWith(token.image, offset)) {
        throw new UnsupportedSqlException("it could not be parsed");
      }
      if (previous.isEmpty() && !word.equals("select") && !word.equals("with")) {
        throw new UnsupportedSqlException("it is not a SELECT");
      }
      checkWord(word, previous, beforePrevious);
      depth += word.equals("(") ? 1 : word.equals(")") ? -1 : 0;
      if (depth > MAX_DEPTH) {
        throw new UnsupportedSqlException("its parentheses are nested over " + MAX_DEPTH + " deep");
      }
      if (depth < 0) {
        throw new UnsupportedSqlException("it could not be parsed");
      }
      hasWithClause |= previous.isEmpty() && word.equals("with");
      selectListDepths.clear(depth + 1);
      if (word.equals("select") || (word.equals("from") && !previous.equals("distinct"))) {
        selectListDepths.set(depth, word.equals("select"));
      }
      if (word.equals("?")) {
        if (!selectListDepths.isEmpty()) {
          selectListParameters.add(parameterOffsets.size());
        }
        parameterOffsets.add(offset);
      } else if (word.equals("from")
          && depth == 0
          && fromOffset < 0
          && !previous.equals("distinct")) {
        fromOffset = offset;
      }
      endOffset = word.equals(";") ? endOffset : offset + token.image.length();
      beforePrevious = previous;
      previous = word;
    }
    if (fromOffset < 0) {
      throw new UnsupportedSqlException("it reads no table");
    }
    return new ParsedQuery(
        sql.substring(0, endOffset),
        List.copyOf(parameterOffsets),
        Set.copyOf(selectListParameters),
        fromOffset,
        hasWithClause);
  }

  private static void checkWord(String word, String previous, String beforePrevious)
      throws UnsupportedSqlException {
    // The lexer joins some keywords, such as NEXT VALUE FOR, into one token.
    String lastWord = word.startsWith("'") ? word : word.substring(word.lastIndexOf(' ') + 1);
    if (FORBIDDEN_WORDS.contains(lastWord)) {
      throw new UnsupportedSqlException("it has the keyword " + lastWord.toUpperCase(Locale.ROOT));
    }
    boolean isCall =
        word.equals("(")
            && (Character.isLetterOrDigit(previous.charAt(previous.length() - 1))
                || "\"`_".indexOf(previous.charAt(previous.length() - 1)) >= 0);
    if (isCall && (beforePrevious.equals(".") || !ALLOWED_BEFORE_PARENTHESIS.contains(previous))) {
      throw new UnsupportedSqlException(
          "the function " + previous + " is not known to be deterministic");
    }
  }

  int getParameterCount() {
    return parameterOffsets.size();
  }

  /**
   * Returns whether merged executions must agree on a parameter. One in the select list determines
   * a column's type and label, and a divisor can fail a statement before it reads any row.
   */
  boolean isFixed(int parameterIndex) {
    int offset = parameterOffsets.get(parameterIndex);
    int before = offset - 1;
    while (Character.isWhitespace(text.charAt(before))) {
      before--;
    }
    return selectListParameters.contains(parameterIndex) || "/%".indexOf(text.charAt(before)) >= 0;
  }
}
