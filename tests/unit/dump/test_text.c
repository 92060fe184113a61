// How prof-dump cleans, writes, reads, demangles and shortens text.
#include "base/memory.h"
#include "base/shorten.h"
#include "base/text.h"
#include "base/utf8.h"
#include "profile/model/demangle.h"
#include "profile/model/lambdas.h"
#include "unit/runner.h"

// Last, because it defines a macro named `fail`.
#include <check.h>

struct example {
    const char *given, *expected;
};

static void check_examples(const char *(*convert)(const char *), const struct example *examples,
                           size_t count) {
    for (size_t i = 0; i < count; i++)
        ck_assert_str_eq(convert(examples[i].given), examples[i].expected);
}

START_TEST(cleaning_keeps_text_and_escapes_the_rest) {
    static const struct example examples[] = {
        {"caf\xc3\xa9 \xf0\x9f\x94\xa5 \"<;\\", "caf\xc3\xa9 \xf0\x9f\x94\xa5 \"<;\\"},
        {"\t\x7f", "\\x09\\x7f"},
        {"\xc0\xaf", "\\xc0\\xaf"},                   // overlong
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          // a surrogate
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, // beyond Unicode
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},          // a line separator
        {"cut\xe2\x82", "cut\\xe2\\x82"},
    };
    check_examples(text_from, examples, COUNT_OF(examples));
}

START_TEST(equal_text_is_one_pointer) {
    const char *first = text_from("name 7");
    for (int i = 0; i < 10000; i++)
        ck_assert_int_eq(text_format("name %d", i) == first, i == 7);
}

START_TEST(quantities_never_round_up_to_a_falsehood) {
    ck_assert_str_eq(text_duration(999600), "1.00 ms");
    ck_assert_str_eq(text_duration(99960000), "100 ms");
    ck_assert_str_eq(text_duration(7200000000000), "7200 s");
    ck_assert_str_eq(text_bytes(999), "999 B");
    ck_assert_str_eq(text_bytes(1023 * 1024), "1.00 MiB");
    ck_assert_str_eq(text_quantity(999999), "999,999");
    ck_assert_str_eq(text_quantity(1250000), "1.25 M");
    ck_assert_str_eq(text_percent(99999, 100000), "99.9%");
    ck_assert_str_eq(text_percent(1, 100000), "<0.1%");
    ck_assert_str_eq(text_percent(0, 0), "0.0%");
    ck_assert_str_eq(text_number(UINT64_MAX), "18,446,744,073,709,551,615");
}

START_TEST(durations_are_read_as_people_type_them) {
    uint64_t ns = 0;
    ck_assert(text_parse_duration(" 1.5 S ", &ns) && ns == 1500000000);
    ck_assert(text_parse_duration("2m", &ns) && ns == 120000000000);
    ck_assert(text_parse_duration("0.25", &ns) && ns == 250000000);
    static const char *const wrong[] = {"", "s", "-1s", "nan", "inf", "1e30", "3 parsecs"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ck_assert_msg(!text_parse_duration(wrong[i], &ns), "%s", wrong[i]);
}

START_TEST(symbols_become_the_names_that_programmers_wrote) {
    static const struct example examples[] = {
        {"_ZNSt6vectorIiSaIiEE9push_backEOi", "std::vector<int, std::allocator<int> >::push_back"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write"},
        {"_RNvCs1234_7mycrate5parse", "mycrate::parse"},
        {"_RNvC01f", "::f"},
        {"_Znwm@plt", "operator new@plt"},
        {"parse.part.0.cold", "parse"},
        {"main.partition", "main.partition"},
        {"_Znot mangled", "_Znot mangled"},
    };
    check_examples(demangle_name, examples, COUNT_OF(examples));
}

START_TEST(the_symbols_of_other_languages_are_demangled) {
    static const struct example examples[] = {
        {"__solver_MOD_relax", "solver::relax"},
        {"solver_mp_relax_", "solver::relax"},
        {"_QMsolverFrelaxPinner", "solver::relax::inner"},
        {"_ada_hello__solver__relax__2.6", "hello.solver.relax"},
        {"_D3app6solver__T1STiZQf5relaxMFNaNbNiNfiZi", "app.solver.S!(int).S.relax"},
        {"_D3app6solver4workFiZ9__lambda2MFNaNbNiNfiZi", "app.solver.work.__lambda2"},
        {"SYSTEM_$$_SYSGETMEM_VAR$QWORD$$POINTER", "SYSTEM.SYSGETMEM_VAR"},
        {"P$APP$_$TFOO_$__$$_RUN$LONGINT", "APP.TFOO.RUN"},
        {"P$APP$_$WORK$LONGINT$SHORTSTRING$$LONGINT_$$_INNER", "APP.WORK.INNER"},
        {"camlStdlib__List__rev_map_123", "Stdlib.List.rev_map"},
        {"gopkg.in/yaml%2ev2.parse", "gopkg.in/yaml.v2.parse"},
        {"main.part", "main.part"},
        {"main.init.0", "main.init.0"},
        {"inner.0", "inner"},
        {"two__underscores", "two__underscores"},
        {"_DYNAMIC", "_DYNAMIC"},
    };
    check_examples(demangle_name, examples, COUNT_OF(examples));
    ck_assert_str_eq(demangle_signature("SYSTEM_$$_LDEXP$REAL$SMALLINT$$REAL"),
                     "SYSTEM.LDEXP(REAL, SMALLINT)");
}

static const char *lambda_at_line_6(const char *name) { return lambda_name(name, "/src/a.cc", 6); }

START_TEST(a_lambda_is_named_by_its_parent_and_line) {
    static const struct example examples[] = {
        {"db::load(int) const::{lambda(long)#2}::operator()", "db::load::{lambda at a.cc:6}"},
        {"main::$_0::operator()<int>", "main::{lambda at a.cc:6}<int>"},
        {"f()::{lambda()#1}::operator()() const::{lambda()#1}::operator()",
         "f::{lambda()#1}::{lambda at a.cc:6}"},
        {"app::main::{{closure}}", "app::main::{closure at a.cc:6}"},
        {"std::invoke<main::{lambda()#1}>", "std::invoke<main::{lambda()#1}>"},
        {"main::{lambda()#1}::_FUN", "main::{lambda()#1}::_FUN"},
    };
    check_examples(lambda_at_line_6, examples, COUNT_OF(examples));
}

// Each type is a map from the one before it to the same again.
START_TEST(a_d_symbol_that_doubles_at_each_step_is_left_alone) {
    const char *symbol = "_D1fFHiiHQeQg";
    for (int i = 0; i < 60; i++)
        symbol = text_format("%sHQgQi", symbol);
    ck_assert(text_starts_with(demangle_signature("_D1fFHiiHQeQgHQgQiZv"), "f(int[int], "));
    symbol = text_format("%sZv", symbol);
    ck_assert_str_eq(demangle_name(symbol), symbol);
}

START_TEST(an_ada_name_may_be_much_longer_than_its_symbol) {
    const char *symbol = "_ada_", *name = "";
    for (int i = 0; i < 400; i++) {
        symbol = text_format("%saSO__", symbol);
        name = text_format("%sa'Output.", name);
    }
    ck_assert(demangle_name(text_format("%sb", symbol)) == text_format("%sb", name));
}

START_TEST(a_rust_symbol_with_countless_lifetimes_is_left_alone) {
    static const struct example examples[] = {
        {"_RC1aIC1bFGzzzzzzzzz_EuE", "_RC1aIC1bFGzzzzzzzzz_EuE"},
        {"_RC1aIC1bDGzzzzzzzzz_EL_E", "_RC1aIC1bDGzzzzzzzzz_EL_E"},
        {"_RNvCs1FGzzzzzzzz_3app11UDGRAM_SIZE", "app::UDGRAM_SIZE"},
        {"_RINvC3app3runFG_RL0_hEuE", "app::run::<for<'a> fn(&'a u8)>"},
    };
    check_examples(demangle_name, examples, COUNT_OF(examples));
}

START_TEST(a_symbol_that_doubles_at_each_step_is_cut_off) {
    const char *symbol = "_Z1fI1aIiiE";
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        symbol = text_format("%sS0_IS%c_S%c_E", symbol, *digit, *digit);
    const char *name = demangle_name(text_format("%sEvv", symbol));
    ck_assert(text_starts_with(name, "f<a<int, int>") && text_ends_with(name, "..."));
}

START_TEST(a_symbol_of_several_kilobytes_is_demangled) {
    const char *symbol = "_Z4workI";
    for (int i = 0; i < 500; i++)
        symbol = text_format("%s7Type%03d", symbol, i);
    const char *name = demangle_name(text_format("%sEvv", symbol));
    ck_assert(text_starts_with(name, "work<Type000, ") && text_ends_with(name, "Type499>"));
}

static const char *shorten_to_30(const char *name) { return shorten_name(name, 30); }

START_TEST(shortening_keeps_what_tells_functions_apart) {
    static const struct example examples[] = {
        {"std::sort<int*>", "std::sort<int*>"},
        {"map<pair<long long, long long>>::find", "map<pair<...>>::find"},
        {"stream<a_very_long_type_name>::operator<<", "stream<...>::operator<<"},
        {"<Vec<some::long::Type> as Drop>::drop", "<Vec<...> as Drop>::drop"},
        {"company::product::storage::table::insert", "...storage::table::insert"},
        {"libwith-a-very-long-name.so.1+0x1234", "...+0x1234"},
        {"libsomething.cpython-311-x86_64.so+0x1234", "libsomething+0x1234"},
        {"std::operator< <char, std::allocator<char> >", "std::operator< <...>"},
        {"std::operator<< <std::char_traits<char> >", "std::operator<< <...>"},
        {"std::operator><char, std::allocator<char> >", "std::operator><...>"},
        {"my_operator<char, std::allocator<char> >::run", "my_operator<...>::run"},
        {"unroll<(1)<(2), ((3)>(4)), a_long_type>::run", "unroll<...>::run"},
        {"less<void (*)(a_very_long_type)>::operator()", "less<...>::operator()"},
        {"call<void (a_very_long_type_name)>(int)", "call<void (...)>(int)"},
        {"ns::parse(std::string const&, int) const", "ns::parse(...) const"},
        {"(anonymous namespace)::lexer::work (one.c)", "...lexer::work (one.c)"},
        {"company::server::run::{lambda at a.cc:6}", "...run::{lambda at a.cc:6}"},
        {"company::text::operator std::string", "...text::operator std::string"},
        {"example.org/team/store.(*Table).Insert", "...team/store.(*Table).Insert"},
        {"a_plain_function_with_a_name_too_long", "a_plain_function_with_a_nam..."},
    };
    check_examples(shorten_to_30, examples, COUNT_OF(examples));
}

static void add_tests(TCase *tests) {
    tcase_add_test(tests, cleaning_keeps_text_and_escapes_the_rest);
    tcase_add_test(tests, equal_text_is_one_pointer);
    tcase_add_test(tests, quantities_never_round_up_to_a_falsehood);
    tcase_add_test(tests, durations_are_read_as_people_type_them);
    tcase_add_test(tests, symbols_become_the_names_that_programmers_wrote);
    tcase_add_test(tests, the_symbols_of_other_languages_are_demangled);
    tcase_add_test(tests, a_lambda_is_named_by_its_parent_and_line);
    tcase_add_test(tests, a_d_symbol_that_doubles_at_each_step_is_left_alone);
    tcase_add_test(tests, an_ada_name_may_be_much_longer_than_its_symbol);
    tcase_add_test(tests, a_rust_symbol_with_countless_lifetimes_is_left_alone);
    tcase_add_test(tests, a_symbol_that_doubles_at_each_step_is_cut_off);
    tcase_add_test(tests, a_symbol_of_several_kilobytes_is_demangled);
    tcase_add_test(tests, shortening_keeps_what_tells_functions_apart);
}

int main(void) {
    utf8_start();
    return run_unit_tests("dump", add_tests);
}
