# What clubSandwich finds in the invented study of factorial.json, with each person counted once.
#
#   Rscript tests/reference/clustered.R tests/reference/factorial.json tests/reference/clustered.json
#
# Nothing here uses the package. It needs boot, clubSandwich, jsonlite and lme4.

library(clubSandwich)
paths <- commandArgs(TRUE)
d <- as.data.frame(jsonlite::read_json(paths[1], simplifyVector = TRUE)$data)
d$who <- factor(d$who)
means <- aggregate(y ~ who + ai + condition, d, mean)
single <- d[!duplicated(d$who), ]
d$weight <- 1 / ave(d$y, d$who, d$ai, FUN = length)

rows <- function(fit, cluster, terms = TRUE) {
  found <- coef_test(fit, vcov = "CR2", cluster = cluster)[terms, ]
  list(estimate = found$beta, se = found$SE, df = found$df_Satt, p = found$p_Satt)
}
tests <- function(fit, cluster, patterns) {
  each <- lapply(patterns, function(pattern) {
    Wald_test(fit, constrain_zero(pattern, reg_ex = TRUE), "CR2", test = "HTZ", cluster = cluster)
  })
  with(do.call(rbind, each), list(df = df_num, F = Fstat, df_residual = df_denom, p = p_val))
}

tight <- lme4::lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
mixed <- lme4::lmer(y ~ ai * condition + (1 | who), means, control = tight)
by_sums <- update(mixed, contrasts = list(ai = "contr.sum", condition = "contr.sum"))
alone <- lm(y ~ condition + score, single)
fixed <- lm(y ~ ai + who, means)
logistic <- suppressWarnings(  # of weights that are not whole numbers
  glm(rating > 2 ~ ai + condition, binomial, d, weights = weight, control = list(epsilon = 1e-12)))

# The same fit as least squares, so that CR2 corrects Pearson's residuals and not the raw ones.
root <- sqrt(weights(logistic, "working"))
x <- root * model.matrix(logistic)
pearson <- lm(I(root * (predict(logistic) + residuals(logistic, "working"))) ~ 0 + x)

paths_of <- function(data, drawn) {
  on_mediator <- coef(lm(score ~ ai, data[drawn, ]))[2:3]
  outcome <- coef(lm(y ~ ai + score, data[drawn, ]))
  indirect <- on_mediator * outcome[["score"]]
  c(rbind(indirect, outcome[2:3], indirect + outcome[2:3]))
}
set.seed(1)
resampled <- boot::boot(d, paths_of, 10000)
bounds <- apply(resampled$t, 2, quantile, c(0.025, 0.975))

jsonlite::write_json(digits = I(10), path = paths[2], list(
  coefficients = list(
    mixed = rows(mixed, means$who), alone = rows(alone, single$who),
    fixed = rows(fixed, means$who, 2:3), logistic = rows(pearson, d$who),
    glm = rows(logistic, d$who)),
  tests = list(
    mixed = tests(by_sums, means$who, c("^ai.$", "^condition", ":")),
    alone = tests(alone, single$who, c("condition", "score")),
    logistic = tests(pearson, d$who, c("^xai", "^xcondition"))),
  mediation = list(estimate = unname(resampled$t0), lower = bounds[1, ], upper = bounds[2, ])))
