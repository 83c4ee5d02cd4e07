# Rscript modern_study.R SAMPLES OUT.csv: the sample study's models, without this package.
paths <- commandArgs(trailingOnly = TRUE)
blocks <- read.csv(file.path(paths[1], "modern-study-blocks.csv"), stringsAsFactors = TRUE)
survey <- read.csv(file.path(paths[1], "modern-study", "qualtrics.csv"))[-(1:2), ]
survey <- survey[survey$Status != "Survey Preview", ]
person <- match(blocks$participant, toupper(trimws(survey$PID)))
answers <- c("Strongly disagree", "Disagree", "Somewhat disagree", "Neither agree nor disagree",
             "Somewhat agree", "Agree", "Strongly agree")
items <- paste0("trust_", 1:4)
for (item in items) {
  given <- survey[cbind(rownames(survey)[person], paste0("B", blocks$block, "_", item))]
  blocks[[item]] <- droplevels(ordered(given, answers))
}

# The CR2 standard error of a random-intercept model, as in Pustejovsky and Tipton (2018).
power <- function(matrix, to) with(eigen(matrix, TRUE), vectors %*% (values^to * t(vectors)))
cr2 <- function(fit) {
  x <- lme4::getME(fit, "X")
  residuals <- lme4::getME(fit, "y") - x %*% lme4::fixef(fit)
  v <- diag(2) + lme4::getME(fit, "theta")^2  # everyone has two blocks
  people <- split(seq_len(nrow(x)), blocks$participant)
  bread <- solve(Reduce(`+`, lapply(people, function(i) t(x[i, ]) %*% solve(v, x[i, ]))))
  meat <- Reduce(`+`, lapply(people, function(i) {
    d <- chol(v)
    b <- d %*% (v - x[i, ] %*% bread %*% t(x[i, ])) %*% t(d)
    tcrossprod(t(x[i, ]) %*% solve(v, t(d) %*% power(b, -0.5) %*% d %*% residuals[i]))
  }))
  sqrt(diag(bread %*% meat %*% bread))
}

model <- function(outcome, more = NULL) reformulate(c("ai", "factor(block)", more), outcome)
linear <- function(table, outcome, term, more = NULL) {
  fit <- lme4::lmer(model(outcome, c(more, "(1 | participant)")), blocks)
  data.frame(table, outcome, estimate = lme4::fixef(fit)[[term]], se = cr2(fit)[[term]])
}
rows <- list(
  linear("score", "score", "aibot-rule"),
  linear("order", "score", "factor(block)2"),
  linear("order", "trust", "factor(block)2")
)
for (name in c("trust", "effort")) {
  rows <- c(rows, list(linear("scales", name, "aibot-rule"),
                       linear("ratings", name, "score", "score")))
}
for (item in items) {
  estimate <- coef(ordinal::clm(model(item), data = blocks))[["aibot-rule"]]
  rows <- c(rows, list(data.frame(table = "items_odds", outcome = item, estimate, se = NA)))
}
write.csv(do.call(rbind, rows), paths[2], row.names = FALSE)
