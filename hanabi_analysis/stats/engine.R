# The R engine: each function of python_engine.py, and cr2 of clustered.py, with the same arguments
# and a list of the same fields. Python passes numbers only: the outcome y, and variables v1, v2, ...
# whose factors are coded from 0.

# Packages print notices as they load, and which ones depends on the order.
quietly <- function(name, ...) suppressMessages(get(name)(...))

as_frame <- function(values, levels) {
  columns <- Map(function(x, k) if (k > 0) factor(x, levels = seq_len(k) - 1) else x, values, levels)
  as.data.frame(setNames(columns, sprintf("v%d", seq_along(values))))
}

fit_lm <- function(model) {
  data <- if (length(model$values)) cbind(as_frame(model$values, model$levels), y = model$y)
          else data.frame(y = model$y)
  factors <- names(Filter(is.factor, data))
  # Named here, so that the session's options(contrasts = ...) cannot change a result.
  contrasts <- if (length(factors)) sapply(factors, function(name) "contr.treatment", simplify = FALSE)
  lm(as.formula(model$formula), data, contrasts = contrasts)
}

# car's own type III would hold numbers at 0, so that type tests the hypotheses that it is given.
anova <- function(model, type, hypotheses, positions) {
  fit <- fit_lm(model)
  labels <- attr(terms(fit), "term.labels")
  if (type == 3 && length(labels)) {
    tests <- lapply(hypotheses, function(rows) car::linearHypothesis(fit, rows)[2, ])
    tests <- do.call(rbind, tests)
    return(list(term = c(positions, -1), df = c(tests$Df, df.residual(fit)),
                sum_sq = c(tests$`Sum of Sq`, deviance(fit)), F = c(tests$F, NA),
                p = c(tests$`Pr(>F)`, NA)))
  }
  table <- if (type == 1 || !length(labels)) stats::anova(fit)
           else car::Anova(fit, type = type, singular.ok = TRUE)
  table <- table[table$Df > 0, ]
  list(term = match(rownames(table), labels, nomatch = 0) - 1, df = table$Df,
       sum_sq = table$`Sum Sq`, F = table$`F value`, p = table$`Pr(>F)`)
}

least_squares <- function(model) {
  fit <- fit_lm(model)
  list(columns = which(!is.na(coef(fit))) - 1, estimate = coef(fit, complete = FALSE),
       cov = vcov(fit, complete = FALSE), df = df.residual(fit))
}

tukey <- function(model, contrasts, groups, method, alpha) {
  if (nrow(contrasts) > 1000 && method != "hsd")  # mvtnorm's limit
    stop("R adjusts at most 1000 contrasts; use engine='statsmodels'", call. = FALSE)
  fit <- fit_lm(model)
  df <- df.residual(fit)
  contrasts <- contrasts[, !is.na(coef(fit)), drop = FALSE]
  estimates <- multcomp::parm(coef(fit, complete = FALSE), vcov(fit, complete = FALSE), df)
  test <- multcomp::glht(estimates, linfct = contrasts)
  estimate <- coef(test)
  se <- sqrt(diag(vcov(test)))
  if (method == "hsd" || groups == 2) {
    tail <- if (groups == 2) function(t) 2 * pt(-t, df)
            else function(t) ptukey(t * sqrt(2), groups, df, lower.tail = FALSE)
    p <- tail(abs(estimate / se))
  } else {
    algorithm <- mvtnorm::GenzBretz(maxpts = 1e6, abseps = if (groups == 3) 2e-6 else 1e-4)
    # multcomp warns when it misses abseps; the accuracy reached is in docs/methods.md.
    p <- with_seed(suppressWarnings(summary(test, test = multcomp::adjusted(
      "single-step", maxpts = algorithm$maxpts, abseps = algorithm$abseps))))$test$pvalues
    # confint() stops at three digits, so find the quantile from the same distribution.
    tail <- function(t) 1 - with_seed(mvtnorm::pmvt(
      rep(-t, length(se)), rep(t, length(se)), df = df, corr = cov2cor(vcov(test)),
      algorithm = algorithm))
  }
  range <- qt(1 - alpha / 2 / c(1, length(se)), df) * c(0.9, 1.1)
  critical <- uniroot(function(t) log(tail(t) / alpha), range, tol = 1e-6)$root
  list(estimate = estimate, se = se, p = p, critical = critical)
}

# mvtnorm integrates with random numbers. Fix them, and leave the session's own as they were.
with_seed <- function(expression) {
  saved <- globalenv()$.Random.seed
  on.exit(if (is.null(saved)) rm(".Random.seed", envir = globalenv())
          else assign(".Random.seed", saved, envir = globalenv()))
  set.seed(1, kind = "Mersenne-Twister", normal.kind = "Inversion")
  expression
}

t_test <- function(x, y = NULL) {
  test <- t.test(x, y)
  list(estimate = if (is.null(y)) test$estimate else -diff(test$estimate),
       se = test$stderr, df = test$parameter)
}

welch <- t_test

wilcoxon <- function(differences, exact) {
  test <- wilcox.test(differences[differences != 0], exact = as.logical(exact), correct = TRUE)
  list(statistic = test$statistic, p = test$p.value)
}

cronbach <- function(items, weights) {
  covariances <- cov.wt(items, weights)$cov
  ncol(items) / (ncol(items) - 1) * (1 - sum(diag(covariances)) / sum(covariances))
}

correlations <- cor

kendall <- function(x, y) {
  test <- cor.test(x, y, method = "kendall", exact = FALSE)
  list(tau = test$estimate, p = test$p.value)
}

chi_square <- function(table) {
  # Small expected counts are reported from Python, for both engines.
  test <- suppressWarnings(chisq.test(table, correct = FALSE))
  list(statistic = test$statistic, df = test$parameter, p = test$p.value)
}

# The rest take design matrices. R's own warnings are returned as flags.
# lme4 2.0 skips its check of convergence in a model with many rows or parameters. Earlier
# versions always check, and do not know the two limits.
always_checking <- function(control, ...) {
  limits <- list(check.conv.nobsmax = Inf, check.conv.nparmax = Inf)
  limits <- limits[names(limits) %in% names(formals(control))]
  do.call(control, c(limits, list(calc.derivs = TRUE, optimizer = "bobyqa", ...)))
}

lmer_control <- function() {
  always_checking(lme4::lmerControl, optCtrl = list(rhoend = 1e-9), check.nobs.vs.nRE = "ignore")
}

working_model <- function(y, x, z, groups) {
  groups <- factor(groups)
  fit <- suppressWarnings(lme4::lmer(y ~ 0 + x + (0 + z | groups), control = lmer_control()))
  list(ratio = min(lme4::getME(fit, "theta"), 100), sd_residual = sigma(fit))
}

# clubSandwich is not on conda-forge. This is CR2 as Pustejovsky and Tipton (2018) write it, a
# matrix for each group, with none of the shortcuts of clustered.py.
cr2 <- function(y, x, z, groups, ratio, contrasts, joint) {
  rows <- split(seq_along(y), groups)
  xs <- lapply(rows, function(own) x[own, , drop = FALSE])
  targets <- lapply(rows, function(own) diag(length(own)) + ratio^2 * tcrossprod(z[own]))
  weighted <- Map(solve, targets, xs)
  bread <- solve(Reduce(`+`, Map(crossprod, xs, weighted)))
  beta <- bread %*% Reduce(`+`, Map(function(w, own) crossprod(w, y[own]), weighted, rows))
  pulls <- Map(function(x, target, w) {
    root <- chol(target)
    residual_cov <- target - x %*% bread %*% t(x)
    rank <- sum(Re(eigen(solve(target, residual_cov), only.values = TRUE)$values) > 1e-8)
    parts <- eigen(root %*% residual_cov %*% t(root), symmetric = TRUE)
    vectors <- parts$vectors[, seq_len(rank), drop = FALSE]
    inverse_root <- vectors %*% (t(vectors) / sqrt(parts$values[seq_len(rank)]))
    t(root) %*% inverse_root %*% root %*% w %*% bread
  }, xs, targets, weighted)
  scores <- Map(function(pull, x, own) crossprod(pull, y[own] - x %*% beta), pulls, xs, rows)
  cov <- tcrossprod(do.call(cbind, scores))

  # Under the working model, the covariances of the groups' scores for two contrasts.
  between <- function(a, b) {
    through <- function(c) do.call(cbind, Map(function(p, x) crossprod(x, p %*% c), pulls, xs))
    own <- unlist(Map(function(p, target) crossprod(p %*% a, target %*% p %*% b), pulls, targets))
    diag(own, length(own)) - crossprod(through(a), bread %*% through(b))
  }
  all_pairs <- function(rows, f) {
    places <- seq_len(nrow(rows))
    outer(places, places, Vectorize(function(s, t) f(rows[s, ], rows[t, ])))
  }
  power <- function(matrix, exponent) {
    with(eigen(matrix, symmetric = TRUE), vectors %*% (t(vectors) * values^exponent))
  }
  wishart_df <- function(rows) {
    if (nrow(rows) >= length(xs)) return(NaN)
    rows <- power(rows %*% bread %*% t(rows), -1 / 2) %*% rows
    expected <- all_pairs(rows, function(a, b) sum(diag(between(a, b))))
    if (min(eigen(expected, symmetric = TRUE)$values) < 0.95) return(NaN)
    spread <- all_pairs(power(expected, -1 / 2) %*% rows, function(a, b) {
      both <- between(a, b)
      sum(both * t(both)) + sum(between(a, a) * between(b, b))
    })
    nrow(rows) * (nrow(rows) + 1) / sum(spread)
  }
  hotelling <- function(rows) {
    count <- nrow(rows)
    eta <- wishart_df(rows)
    spread <- qr(rows %*% cov %*% t(rows), tol = 1e-12)
    if (is.na(eta) || eta <= count - 1 || spread$rank < count) return(c(NaN, NaN))
    estimate <- rows %*% beta
    wald <- sum(estimate * qr.coef(spread, estimate))
    c((eta - count + 1) / (eta * count) * wald, eta - count + 1)
  }

  df <- vapply(seq_len(nrow(contrasts)), function(i) wishart_df(contrasts[i, , drop = FALSE]), 0)
  se <- ifelse(is.na(df), NaN, sqrt(pmax(rowSums(contrasts %*% cov * contrasts), 0)))
  tests <- vapply(joint, function(rows) as.numeric(hotelling(rows)), numeric(2))
  list(estimate = c(contrasts %*% beta), se = as.numeric(se), df = df, cov = cov,
       F = tests[1, ], df_residual = tests[2, ])
}

mixed <- function(y, x, z, groups, contrasts, joint) {
  groups <- factor(groups)
  fit <- suppressWarnings(lmerTest::lmer(y ~ 0 + x + (0 + z | groups), control = lmer_control()))
  table <- lmerTest::contest(fit, contrasts, joint = FALSE)
  tests <- lapply(joint, function(rows) lmerTest::contest(fit, rows, eps = 1e-14))
  list(estimate = table$Estimate, se = table$`Std. Error`, df = table$df,
       group_cov = lme4::VarCorr(fit)$groups, sd_residual = sigma(fit),
       singular = lme4::isSingular(fit), converged = converged(fit),
       fitted = fitted(fit), group_effects = as.matrix(lme4::ranef(fit)$groups),
       F = vapply(tests, `[[`, 0, "F value"), df_residual = vapply(tests, `[[`, 0, "DenDF"))
}

logistic <- function(y, x, groups, weights) {
  if (is.null(groups)) glm_fit(y, x, weights) else glmer_fit(y, x, groups)
}

ordinal <- function(y, x, groups, weights) {
  if (is.null(groups)) clm_fit(y, x, weights) else clmm_fit(y, x, groups)
}

# A logistic model's last column is -1, so that its coefficient is the cut of an ordinal model.
glm_fit <- function(y, x, weights) {
  x <- cbind(x, -1)
  control <- list(epsilon = 1e-12, maxit = 100)
  fit <- suppressWarnings(glm(y ~ 0 + x, binomial, weights = weights, control = control))
  list(estimate = coef(fit), cov = vcov(fit), log_lik = logLik(fit), converged = fit$converged)
}

glmer_fit <- function(y, x, groups) {
  x <- cbind(x, rep(-1, length(y)))
  groups <- factor(groups)
  control <- always_checking(lme4::glmerControl, tolPwrss = 1e-10)
  fit <- suppressWarnings(
    lme4::glmer(y ~ 0 + x + (1 | groups), family = binomial, nAGQ = 25, control = control))
  list(estimate = lme4::fixef(fit), cov = suppressWarnings(as.matrix(vcov(fit))),
       log_lik = logLik(fit), sd_group = lme4::getME(fit, "theta"),
       converged = converged(fit))
}

# bobyqa's code 3 says that rounding errors ended the search. lme4's check of the gradient decides.
# Advice on the Hessian overwrites that check's code, so its message is looked for too.
converged <- function(fit) {
  status <- fit@optinfo$conv
  is_steep <- any(grepl("max|grad|", status$lme4$messages, fixed = TRUE))
  status$opt %in% c(0, 3) && all(status$lme4$code >= 0) && !is_steep
}

clm_fit <- function(y, x, weights) {
  y <- factor(y, ordered = TRUE)
  fit <- ordinal::clm(y ~ x, weights = weights, control = list(convergence = "silent"))
  # The codes 2 and 3 only advise rescaling.
  c(slopes_then_cuts(fit, fit$vcov), converged = all(fit$convergence$code %in% c(0, 2, 3)))
}

clmm_fit <- function(y, x, groups) {
  data <- data.frame(y = factor(y, ordered = TRUE), groups = factor(groups), x)
  formula <- reformulate(c("1", names(data)[-(1:2)], "(1 | groups)"), "y")
  fit <- suppressWarnings(ordinal::clmm(formula, data, nAGQ = 25))
  cov <- tryCatch(vcov(fit), error = function(error) NULL)
  c(slopes_then_cuts(fit, cov), sd_group = abs(fit$ST$groups[1, 1]),
    converged = fit$optRes$convergence == 0)
}

# The covariance is NULL where the likelihood is flat.
slopes_then_cuts <- function(fit, cov) {
  order <- c(length(fit$alpha) + seq_along(fit$beta), seq_along(fit$alpha))
  list(estimate = c(fit$beta, fit$alpha), log_lik = fit$logLik,
       cov = if (is.null(cov)) matrix(NaN, length(order), length(order))
             else cov[order, order, drop = FALSE])
}
