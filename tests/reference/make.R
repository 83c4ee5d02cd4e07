# Makes the reference values of tests/stats from the public data, in plain R.
#
#   Rscript tests/reference/make.R DATA OUT
#
# DATA is the folder with games.csv, participants.csv and log/. Nothing here uses the package.
# It needs jsonlite, lme4, lmerTest, multcomp, ordinal and sandwich.

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) != 2) stop("usage: Rscript make.R DATA OUT")
data_folder <- arguments[1]
out_folder <- arguments[2]

AIS <- c("outer", "full", "intentional")
PAIRS <- list(c("full", "outer"), c("intentional", "outer"), c("intentional", "full"))
PAIR_NAMES <- sapply(PAIRS, paste, collapse = " - ")
SNAPSHOT_END <- as.numeric(as.POSIXct("2017-03-28 12:00", tz = "UTC"))

# ---- The data

read_log <- function(path) {
  lines <- readLines(path, warn = FALSE)
  field <- function(pattern) sub(pattern, "\\1", grep(pattern, lines, value = TRUE)[1])
  plays <- grep("^MOVE: \\d 2 ", lines)
  failed <- grepl("and fails", lines[plays + 1])
  list(game = sub("game(.*)\\.log", "\\1", basename(path)),
       earlier = field("^Old GID: (\\w+).*"),
       ai = field("^Treatment: \\('(\\w+)'.*"),
       deck = as.numeric(field("^Treatment: .*, (\\d+)\\).*")),
       score = as.numeric(field("^Score:? (\\d+).*")),
       strikeout = sum(failed) == 3,
       human_failed = failed[startsWith(lines[plays], "MOVE: 1")])
}

logs <- lapply(Sys.glob(file.path(data_folder, "log", "game*.log")), read_log)
games <- do.call(rbind, lapply(logs, function(log) data.frame(log[names(log) != "human_failed"])))

# A person is named by their first game, at the end of a chain of earlier games.
games$participant <- games$game
repeat {
  earlier <- games$earlier[match(games$participant, games$game)]
  if (all(is.na(earlier))) break
  games$participant <- ifelse(is.na(earlier), games$participant, earlier)
}

# Only games.csv has times, and it does not name games. Where two games match two rows, a game takes
# the last time before its own follow-up, and the other game takes the other.
listed <- read.csv(file.path(data_folder, "games.csv"), strip.white = TRUE,
                   colClasses = c(id = "character"))
listed_key <- paste(listed$id, listed$ai, listed$deck, listed$score)
key <- paste(games$participant, games$ai, games$deck, games$score)
games$time <- listed$time[match(key, listed_key)]
for (twice in key[duplicated(key)]) {
  rows <- which(key == twice)
  followed <- sapply(games$game[rows], function(id) min(games$time[games$earlier %in% id], Inf))
  games$time[rows[order(followed)]] <- sort(listed$time[listed_key == twice])
}

games$ai <- factor(games$ai, AIS)
games$strict_score <- ifelse(games$strikeout, 0, games$score)
games$game_no <- ave(games$time, games$participant, FUN = rank)
games$days <- (games$time - min(games$time)) / 86400
first_games <- games[is.na(games$earlier), ]
heavy <- names(sort(table(games$participant), decreasing = TRUE))[1:2]
without_heavy <- games[!games$participant %in% heavy, ]

surveys <- read.csv(file.path(data_folder, "participants.csv"), strip.white = TRUE,
                    colClasses = c(id = "character"))
surveys$ai <- factor(surveys$ai, AIS)
people <- surveys[surveys$id %in% first_games$game, ]

# ---- r_models.json: the models of the authors' script

FORMULAS <- list(
  mod1 = score ~ ai + hanabiexp + boardgameexp + maxscore + recent,
  mod2 = score ~ ai + deck + age + boardgameexp + gamer + hanabiexp + recent + maxscore +
    intention + skill + like,
  mod3 = score ~ ai * hanabiexp * intention * skill,
  mod4 = score ~ ai + intention + skill)
VARIABLES <- all.vars(FORMULAS$mod2)

as_arrays <- function(table) lapply(seq_len(nrow(table)), function(i) unname(as.list(table[i, ])))

describe_lm <- function(fit) {
  table <- anova(fit)
  list(n = nobs(fit), anova = as_arrays(data.frame(rownames(table), table[-3])))
}

# Three contrasts span a plane, so the single-step p is an integral over one angle.
single_step_p <- function(t, cov, df) {
  plane <- eigen(cov2cor(cov), symmetric = TRUE)
  units <- plane$vectors[, 1:2] %*% diag(sqrt(plane$values[1:2]))
  angle <- (seq_len(1e5) - 0.5) * pi / 1e5
  along <- (units %*% rbind(cos(angle), sin(angle)))^2
  largest <- pmax(along[1, ], along[2, ], along[3, ])
  sapply(t, function(t) mean(pf(t^2 / (2 * largest), 2, df, lower.tail = FALSE)))
}

script_tukey <- function(fit) {
  test <- multcomp::glht(fit, multcomp::mcp(ai = "Tukey"))
  se <- sqrt(diag(vcov(test)))
  p <- single_step_p(coef(test) / se, vcov(test), df.residual(fit))
  set.seed(1)
  list(contrasts = as_arrays(data.frame(names(se), coef(test), se, p)),
       letters = as.list(multcomp::cld(test)$mcletters$Letters))
}

summed_like <- function(rows, rating) {
  table <- unname(tapply(rows$like, list(rows$ai, rating), sum))
  test <- chisq.test(table)
  list(table = table, statistic = test$statistic, df = test$parameter, p = test$p.value)
}

script_models <- function(rows, blanks, repetitions) {
  if (blanks == "missing") {
    rows$age[rows$age %in% c("", "na")] <- NA
    rows$gamer[rows$gamer == ""] <- NA
  }
  complete <- na.omit(rows[VARIABLES])
  codes <- data.matrix(transform(complete, ai = as.character(ai)))
  rows[VARIABLES[-1]] <- lapply(rows[VARIABLES[-1]], factor)
  fits <- lapply(FORMULAS, lm, data = rows)
  models <- lapply(fits, describe_lm)
  models$mod4$coefficients <- unname(coef(summary(fits$mod4))[, -3])
  if (repetitions) models$repetitions <- describe_lm(lm(score ~ ai * time + participant, games))
  list(n_complete = nrow(complete),
       correlation = list(variables = VARIABLES, matrix = unname(cor(codes))),
       models = models,
       tukey = lapply(fits[c("mod1", "mod4")], script_tukey),
       chi_square = list(
         skill = summed_like(complete, pmin(complete$skill, 4)),
         intention = summed_like(complete, pmin(pmax(complete$intention, 2), 4))))
}

BLANKS <- c(level = "level", missing = "missing")
snapshot <- people[people$id %in% first_games$game[first_games$time < SNAPSHOT_END], ]
r_models <- list(all = lapply(BLANKS, script_models, rows = surveys, repetitions = TRUE),
                 paper = lapply(BLANKS, script_models, rows = snapshot, repetitions = FALSE))

# ---- r_reanalysis.json

with_interval <- function(estimate, se, df, critical = qt(0.975, df)) {
  data.frame(estimate, se, df, lower = estimate - critical * se, upper = estimate + critical * se,
             p = 2 * pt(-abs(estimate / se), df), row.names = NULL)
}

ai_contrasts <- function(terms) {
  t(sapply(PAIRS, function(pair) (terms == paste0("ai", pair[1])) - (terms == paste0("ai", pair[2]))))
}

compare_ais <- function(estimate, cov, df) {
  weights <- ai_contrasts(names(estimate))
  se <- sqrt(diag(weights %*% cov %*% t(weights)))
  data.frame(contrast = PAIR_NAMES, with_interval(drop(weights %*% estimate), se, df))
}

first_game_effects <- function(outcome) {
  y <- first_games[[outcome]]
  welch <- do.call(rbind, lapply(PAIRS, function(pair) {
    test <- t.test(y[first_games$ai == pair[1]], y[first_games$ai == pair[2]])
    with_interval(-diff(test$estimate), test$stderr, test$parameter)
  }))
  fit <- lm(y ~ ai + factor(deck), first_games)
  robust <- compare_ais(coef(fit), sandwich::vcovHC(fit, "HC3"), df.residual(fit))
  list(welch = data.frame(contrast = PAIR_NAMES, welch, p_holm = p.adjust(welch$p)),
       deck_adjusted_hc3 = robust[names(robust) != "df"])
}

mixed_coefficients <- function(fit) {
  table <- coef(summary(fit))
  data.frame(term = rownames(table), with_interval(table[, 1], table[, 2], table[, 3]))
}

# Without p: this far in the tail, ptukey returns its own integration error, about 1e-11.
mixed_tukey <- function(fit) {
  tests <- lmerTest::contest(fit, ai_contrasts(names(lme4::fixef(fit))), joint = FALSE)
  table <- with_interval(tests$Estimate, tests$`Std. Error`, tests$df,
                         critical = qtukey(0.95, 3, tests$df) / sqrt(2))
  data.frame(contrast = PAIR_NAMES, table[c("estimate", "se", "lower", "upper")])
}

mixed_model <- function(rows, outcome) {
  rows$y <- rows[[outcome]]
  fit <- lmerTest::lmer(y ~ ai + log(game_no) + (1 | participant), rows)
  list(n_games = nrow(rows), n_people = lme4::ngrps(fit), coefficients = mixed_coefficients(fit),
       sd_person = sqrt(lme4::VarCorr(fit)$participant[1, 1]), sd_residual = sigma(fit),
       reml_criterion = lme4::REMLcrit(fit), singular = lme4::isSingular(fit),
       tukey = mixed_tukey(fit))
}

varying_effects <- function(rows) {
  fit <- lmerTest::lmer(score ~ ai + log(game_no) + (ai | participant), rows,
                        control = lme4::lmerControl(optimizer = "bobyqa"))
  tukey <- mixed_tukey(fit)
  list(singular = lme4::isSingular(fit), coefficients = mixed_coefficients(fit),
       tukey = tukey[names(tukey) != "se"])
}

trends <- function(rows) {
  fit <- lm(score ~ ai + participant + days, rows)
  days <- coef(summary(fit))["days", ]
  days <- data.frame(term = "days", with_interval(days[1], days[2], df.residual(fit)))
  by_ai <- mixed_coefficients(lmerTest::lmer(score ~ ai + ai:log(game_no) + (1 | participant), rows))
  list(days_within_person = days[names(days) != "df"], log_game_mixed_by_ai = tail(by_ai, 3))
}

ordinal_model <- function(terms, rating) {
  rows <- transform(people, y = ordered(people[[rating]]))
  fit <- ordinal::clm(reformulate(terms, "y"), data = rows)
  effects <- compare_ais(coef(fit), vcov(fit), Inf)
  if ("score" %in% terms) {
    score <- with_interval(coef(fit)["score"], sqrt(vcov(fit)["score", "score"]), Inf)
    effects <- rbind(effects, data.frame(contrast = "score", score))
  }
  without_ai <- ordinal::clm(reformulate(c("1", terms[-1]), "y"), data = rows)
  list(n = nobs(fit), thresholds = unname(fit$alpha),
       ai_lr_p = anova(without_ai, fit)$`Pr(>Chisq)`[2],
       effects = with(effects, data.frame(contrast, log_odds = estimate, se,
                                          odds_ratio = exp(estimate), lower = exp(lower),
                                          upper = exp(upper), p)))
}

RATINGS <- c(like = "like", skill = "skill", intention = "intention")
r_reanalysis <- list(
  first_games = lapply(c(logged_score = "score", strike_out_zero = "strict_score"),
                       first_game_effects),
  mixed = list(all = mixed_model(games, "score"),
               without_heavy = mixed_model(without_heavy, "score"),
               all_strike_out_zero = mixed_model(games, "strict_score"),
               without_heavy_strike_out_zero = mixed_model(without_heavy, "strict_score"),
               all_random_ai_slopes = varying_effects(games)),
  time = list(all = trends(games), without_heavy = trends(without_heavy)),
  ordinal = lapply(RATINGS, function(rating) {
    lapply(list(ai = "ai", ai_plus_score = c("ai", "score")), ordinal_model, rating)
  }))

# ---- r_repeated.json: logistic, paired and marginal models, and R's own examples

wald_table <- function(fit, cov = vcov(fit)) {
  estimate <- if (inherits(fit, "merMod")) lme4::fixef(fit) else coef(fit)
  se <- sqrt(diag(as.matrix(cov)))[seq_along(estimate)]
  data.frame(term = names(estimate), with_interval(estimate, se, Inf)[-3])
}

# p_term tests the formula's first term.
likelihood_ratio <- function(fit, without) {
  gain <- logLik(fit) - logLik(without)
  df <- attr(logLik(fit), "df") - attr(logLik(without), "df")
  pchisq(2 * as.numeric(gain), df, lower.tail = FALSE)
}

logistic_mixed <- function(formula, without, rows) {
  fits <- lapply(c(formula, without), function(formula) {
    lme4::glmer(formula, rows, binomial, nAGQ = 25,
                control = lme4::glmerControl(optimizer = "bobyqa", calc.derivs = TRUE))
  })
  list(n = nrow(rows), terms = wald_table(fits[[1]]), sd_group = lme4::getME(fits[[1]], "theta"),
       p_term = likelihood_ratio(fits[[1]], fits[[2]]))
}

ordinal_mixed <- function(formula, without, rows) {
  fits <- lapply(c(formula, without), function(formula) {
    do.call(ordinal::clmm, list(formula, rows, nAGQ = 25))
  })
  terms <- wald_table(fits[[1]])
  slopes_first <- order(grepl("|", terms$term, fixed = TRUE))
  list(n = nrow(rows), terms = data.frame(terms[slopes_first, ], row.names = NULL),
       sd_group = fits[[1]]$ST[[1]][1, 1], p_term = likelihood_ratio(fits[[1]], fits[[2]]))
}

# Equivalence within two points, by two one-sided tests.
tost <- function(x, y, ...) {
  interval <- t.test(x, y, conf.level = 0.9, ...)$conf.int
  data.frame(tost_lower = interval[1], tost_upper = interval[2],
             p_equivalence = max(t.test(x, y, mu = -2, alternative = "greater", ...)$p.value,
                                 t.test(x, y, mu = 2, alternative = "less", ...)$p.value))
}

paired_tests <- function(pair) {
  each <- na.omit(tapply(games$score, games[c("participant", "ai")], mean)[, pair])
  test <- t.test(each[, 1], each[, 2], paired = TRUE)
  ranks <- wilcox.test(round(each[, 1] - each[, 2], 9), exact = FALSE)
  data.frame(with_interval(test$estimate, test$stderr, test$parameter),
             tost(each[, 1], each[, 2], paired = TRUE), wilcoxon = ranks$statistic,
             p_wilcoxon = ranks$p.value, n = nrow(each), row.names = NULL)
}

welch_tost <- function(pair) with(first_games, tost(score[ai == pair[1]], score[ai == pair[2]]))

# The mean of the design's rows over a grid, for each AI.
grid_means <- function(terms, grid) rowsum(model.matrix(terms, grid), grid$ai) / (nrow(grid) / 3)

marginal_linear <- function() {
  fit <- lm(score ~ ai * factor(hanabiexp) + factor(deck), people)
  rows <- grid_means(~ ai * factor(hanabiexp) + factor(deck),
                     expand.grid(ai = factor(AIS, AIS), hanabiexp = 1:4, deck = 1:5))
  se <- sqrt(diag(rows %*% vcov(fit) %*% t(rows)))
  with_interval(drop(rows %*% coef(fit)), se, df.residual(fit))[1:5]
}

marginal_mixed <- function() {
  fit <- lmerTest::lmer(score ~ ai + days + (1 | participant), games)
  rows <- grid_means(~ ai + days, data.frame(ai = factor(AIS, AIS), days = mean(games$days)))
  tests <- lmerTest::contest(fit, rows, joint = FALSE)
  with_interval(tests$Estimate, tests$`Std. Error`, tests$df)[1:5]
}

# Cronbach's alpha by Hoyt's analysis of variance, with Feldt's interval.
hoyt <- function(items) {
  table <- anova(lm(c(items) ~ factor(row(items)) + factor(col(items))))
  rest <- table$`Mean Sq`[3] / table$`Mean Sq`[1]
  bounds <- 1 - rest * qf(c(0.975, 0.025), table$Df[1], table$Df[3])
  list(alpha = 1 - rest, lower = bounds[1], upper = bounds[2], n = nrow(items))
}

failures <- lapply(logs, `[[`, "human_failed")
plays <- data.frame(games[rep(seq_along(logs), lengths(failures)), c("participant", "ai")],
                    failed = unlist(failures))
banded <- transform(without_heavy, band = ordered(score %/% 6))
r_repeated <- list(
  logistic = wald_table(glm(strikeout ~ ai, binomial, first_games)),
  grouped = list(
    plays = logistic_mixed(failed ~ ai + (1 | participant), failed ~ (1 | participant), plays),
    bands = ordinal_mixed(band ~ ai + (1 | participant), band ~ 1 + (1 | participant), banded),
    cbpp = logistic_mixed(cbind(incidence, size - incidence) ~ period + (1 | herd),
                          cbind(incidence, size - incidence) ~ (1 | herd), lme4::cbpp),
    wine = ordinal_mixed(rating ~ temp + contact + (1 | judge), rating ~ contact + (1 | judge),
                         ordinal::wine)),
  paired = do.call(rbind, lapply(PAIRS, paired_tests)),
  equivalence = do.call(rbind, lapply(PAIRS, welch_tost)),
  marginal = list(linear = marginal_linear(), mixed = marginal_mixed()),
  reliability = hoyt(as.matrix(na.omit(people[RATINGS]))))

# ---- The files

write_reference <- function(values, name, packages) {
  versions <- paste(packages, sapply(packages, function(name) format(packageVersion(name))))
  note <- paste0("Made by make.R, in ", paste(c(R.version.string, versions), collapse = "; "), ".")
  jsonlite::write_json(c(note = note, values), file.path(out_folder, name), auto_unbox = TRUE,
                       digits = NA, na = "null", pretty = TRUE)
}

dir.create(out_folder, showWarnings = FALSE, recursive = TRUE)
write_reference(r_models, "r_models.json", "multcomp")
write_reference(r_reanalysis, "r_reanalysis.json", c("lme4", "ordinal"))
write_reference(r_repeated, "r_repeated.json", c("lme4", "ordinal"))
