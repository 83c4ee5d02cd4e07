# Invents a study with unequal cells, and stores it with what lmerTest, car and emmeans find in it.
#
#   Rscript tests/reference/factorial.R tests/reference/factorial.json
#
# Nothing here uses the package. It needs car, emmeans, jsonlite, lmerTest and ordinal.

library(emmeans)
emm_options(lmer.df = "satterthwaite")
options(contrasts = c("contr.sum", "contr.poly"))
set.seed(1)

people <- 36
d <- expand.grid(ai = c("a", "b", "c"), round = c("first", "second"), who = factor(1:people))
d$condition <- factor(rep(c("x", "y", "z"), c(8, 12, 16)))[d$who]
d$score <- sample(3:25, nrow(d), replace = TRUE)
own <- matrix(rnorm(3 * people), people)
d$y <- round(rnorm(people)[d$who] + own[cbind(d$who, d$ai)] + 0.05 * d$score + rnorm(nrow(d)) +
             0.2 * as.integer(d$ai) * as.integer(d$condition), 2)
d$rating <- cut(d$y, c(-Inf, 0, 1.5, 3, Inf), labels = FALSE)
d <- d[sort(sample(nrow(d), 185)), ]

tight <- lme4::lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
linear <- lm(y ~ ai * condition * round + log(score), d)
mixed <- lmerTest::lmer(y ~ ai * condition * round + log(score) + (1 | who), d, control = tight)
slopes <- lmerTest::lmer(y ~ ai * condition + score + (ai | who), d, control = tight)
ordinal <- ordinal::clm(ordered(rating) ~ ai * condition + score, data = d)
grouped <- ordinal::clmm(ordered(rating) ~ ai * condition + score + (1 | who), data = d, nAGQ = 25,
                         control = ordinal::clmm.control(gradTol = 1e-7))
logistic <- glm(rating > 2 ~ ai * condition + score, binomial, d, control = list(epsilon = 1e-12))

f_tests <- function(fit, type) with(anova(fit, type = type), list(
  df = NumDF, sum_sq = `Sum Sq`, F = `F value`, df_residual = DenDF, p = `Pr(>F)`))
type_3 <- function(fit) with(head(car::Anova(fit, type = 3)[-1, ], -1), list(
  df = Df, sum_sq = `Sum Sq`, F = `F value`, p = `Pr(>F)`))
wald <- function(fit) {
  term <- attr(model.matrix(~ ai * condition + score, d), "assign")[-1]
  statistic <- sapply(split(names(fit$beta), term), function(own)
    fit$beta[own] %*% solve(vcov(fit)[own, own], fit$beta[own]))
  list(df = tabulate(term), statistic = unname(statistic))
}
simple <- function(fit, by = NULL) {
  pairs <- contrast(emmeans(fit, "ai", by = by), list(
    "b - a" = c(-1, 1, 0), "c - a" = c(-1, 0, 1), "c - b" = c(0, -1, 1)))
  with(summary(pairs, adjust = "none"), list(estimate = estimate, se = SE, p = p.value))
}
predicted <- function(fit, ...) {
  means <- summary(emmeans(fit, c("score", "ai"), at = list(score = c(5, 15, 25)), ...))
  list(estimate = means[[3]], se = means$SE, lower = means[[6]], upper = means[[7]])
}

jsonlite::write_json(digits = I(10), dataframe = "columns", path = commandArgs(TRUE)[1], list(
  data = d,
  tests = list(
    linear = type_3(linear),
    covariate = type_3(lm(y ~ ai * I(score - mean(score)) + condition, d)),
    nested = type_3(lm(y ~ ai + ai:condition, d)),
    mixed = f_tests(mixed, 3), mixed_1 = f_tests(mixed, 1), mixed_2 = f_tests(mixed, 2),
    slopes = f_tests(slopes, 3), ordinal = wald(ordinal), grouped = wald(grouped)),
  averaged = lapply(list(slopes = slopes, ordinal = ordinal, grouped = grouped), simple),
  within = lapply(list(linear = linear, mixed = mixed, slopes = slopes, ordinal = ordinal,
                       grouped = grouped, logistic = logistic), simple, "condition"),
  within_two = lapply(list(linear = linear, mixed = mixed), simple, c("condition", "round")),
  predicted = list(linear = predicted(linear), mixed = predicted(mixed), slopes = predicted(slopes),
                   ordinal = predicted(ordinal, mode = "mean.class"),
                   grouped = predicted(grouped, mode = "mean.class"))))
