"""What platforms call their columns. A platform or a language is entries here, never a parser.

Case, accents, spaces and punctuation are ignored, as are a currency, an attribution window
("7 Day Total Orders", "sales14d") and an API's prefix ("metrics.").
"""

LINK_CLICKS = """link clicks, inline link clicks, clicks (destination), pin clicks,
    paid pin clicks, link-klicks, clics en el enlace, cliques no link, clics sur un lien,
    clic sul link, clic sui link, click sul link, klikken op links, klikken op link,
    klicks (ziel), clics (destino), cliques (destino), clics (destination), clic (destinazione),
    klikken (bestemming), リンクのクリック, リンククリック, クリック(誘導先), クリック数(誘導先),
    링크 클릭, 클릭(목적지), 클릭수(목적지), 链接点击量, 連結點擊次數, 点击量(目标页面),
    点击数(目标页面)"""
ALL_CLICKS = """clicks (all), klicks (alle), alle klicks, clics (todos), cliques (todos),
    clics (tous), clic (tutti), klikken (alle), alle klikken, クリック(すべて), 클릭(전체),
    点击量(全部), 點擊次數(全部)"""
CLICKS = f"""{LINK_CLICKS}, clicks, klicks, clics, cliques, clic, klikken, kliks, クリック数,
    クリック, 클릭수, 클릭, 点击次数, 点击量, 点击数, 點擊次數, 點擊, {ALL_CLICKS},
    outbound clicks, total clicks, unique clicks, swipe ups, swipes, clickthrough 1,
    outbound click 1, landing page clicks"""
OUTCOMES = "click, clicked, is click, reward, success, converted, opened"
TIMES = "timestamp, datetime, event time, event timestamp, time, ts, created at"

# These count whatever each ad set buys, and a column of kinds says what that is.
ANY_RESULTS = """results, result, ergebnisse, resultados, résultats, risultati, resultaten, 結果,
    결과, 成效, 成果"""
CONVERSIONS = """conversions, conversiones, conversões, conversioni, conversies, konversionen,
    total conversions, conversion, conv, convs, conversions qualified, attributed conversions,
    external website conversions, コンバージョン, コンバージョン数, cv, cv数, 전환, 전환수,
    총 전환수, 转化次数, 转化数, 转化量, 轉換, 轉換次數"""
PURCHASES = """purchases, compras, käufe, achats, acquisti, aankopen, website purchases,
    compras en el sitio web, compras no site, website-käufe, achats sur le site web,
    acquisti sul sito web, websiteaankopen, aankopen op website, purchase, total purchases,
    purchases (website), actions purchase, actions omni purchase, omni purchase,
    actions offsite conversion fb pixel purchase, total orders, orders, bestellungen, pedidos,
    commandes, ordini, bestellingen, pedidos totales, aufträge gesamt, transactions,
    complete payment, complete payments, payments completed, total complete payment, checkouts,
    total checkout, total conversions (checkout), conversion purchases, pago completado,
    pagamento concluído, 購入, 購入数, ウェブサイトでの購入, 구매, 구매수, 웹사이트 구매,
    구매완료 전환수, 網站購買,
    购物次数, 网站购物, 購買次數, 網站購買次數"""
LEADS = """leads, lead, clientes potenciales, cadastros, prospects, contatti, website leads,
    on-facebook leads, meta leads, leads (form), one click leads, actions lead, total lead,
    total conversions (lead), form submissions, registrations completed, sign ups, app installs,
    installs, posibles clientes, リード, 잠재 고객, 潜在客户, 潜在客户人数, 潛在顧客"""
# Meta's API puts every kind in one cell, as a list.
ACTIONS, ACTION_VALUES = "actions", "action values"

AD_GROUPS = """ad group name, ad group, ad groups, anzeigengruppe, grupo de anuncios,
    nombre del grupo de anuncios, nome do grupo de anúncios, groupe d'annonces,
    nom du groupe d'annonces, gruppo di annunci, nome del gruppo di annunci, advertentiegroep,
    naam advertentiegroep, 広告グループ, 広告グループ名, 광고그룹, 광고그룹 이름, 광고그룹명,
    广告组, 廣告群組"""
AD_GROUP_IDS = """ad group id, anzeigengruppen-id, id del grupo de anuncios,
    id do grupo de anúncios, id du groupe d'annonces, id gruppo di annunci, advertentiegroep-id,
    広告グループID, 광고그룹 ID, 广告组 ID, 廣告群組 ID"""

# For each role, the preferred name comes first.
NAMES = {
    "day": f"""day, by day, date, tag, datum, día, fecha, data, jour, giorno, dag, stat time day,
        report date, event date, gregorian date, time period, date day, por día, nach tag,
        par jour, per giorno, per dag, 日, 日付, 日別, 일, 날짜, 일자, 일별, 日期, 天, 单日,
        天數, 按天, {TIMES}""",
    "start": """reporting starts, start date (in UTC), date start, berichtsstart, berichtsbeginn,
        inicio del informe, início dos relatórios, début des rapports, inizio dei report,
        start rapportage, start date, startdatum (in UTC), fecha de inicio (UTC),
        data de início (em UTC), date de début (UTC), data di inizio (UTC), begindatum (UTC),
        レポート開始日, 보고 시작, 报告开始日期, 分析報告開始""",
    "end": """reporting ends, end date (in UTC), date stop, berichtsende, fin del informe,
        término dos relatórios, encerramento dos relatórios, fin des rapports, fine dei report,
        einde rapportage, end date, enddatum (in UTC), fecha de finalización (UTC),
        data de término (em UTC), date de fin (UTC), data di fine (UTC), einddatum (UTC),
        レポート終了日, 보고 종료, 报告结束日期, 分析報告結束""",
    "ad": """ad name, anzeigenname, name der anzeige, name der werbeanzeige, nombre del anuncio,
        nome do anúncio, nom de la publicité, nom de l'annonce, nome dell'inserzione,
        nome inserzione, nome annuncio, advertentienaam, naam advertentie, ad group ad.ad.name,
        ad, anzeige, anuncio, annonce, annuncio, advertentie, creative name, creative, variant,
        variant name, arm, item, item name, ads, anzeigen, werbeanzeigen, anuncios, publicités,
        inserzioni, advertenties, ad title, advertised asin, advertised sku, beworbene asin,
        asin anunciado, 広告の名前, 広告名, 広告, 광고 이름, 광고명, 소재 이름, 소재, 广告名称,
        廣告名稱""",
    "ad_id": """ad id, anzeigen-id, werbeanzeigen-id, identificador del anuncio, id del anuncio,
        identificação do anúncio, id do anúncio, identifiant de la publicité, id de la publicité,
        id de l'annonce, id dell'inserzione, id inserzione, id annuncio, advertentie-id,
        ad group ad.ad.id, creative id, variant id, item id, arm id, pin promotion id, 広告ID,
        광고 ID, 广告编号, 广告 ID, 廣告編號, 廣告 ID""",
    "ad_set": f"""ad set name, ad set, ad sets, ad squad name, anzeigengruppenname,
        name der anzeigengruppe, nombre del conjunto de anuncios, conjunto de anuncios,
        nome do conjunto de anúncios, nom de l'ensemble de publicités, ensemble de publicités,
        nome del gruppo di inserzioni, nome gruppo di inserzioni, gruppo di inserzioni,
        naam advertentieset, naam van advertentieset, advertentieset, 広告セット名,
        広告セットの名前, 광고 세트 이름, 广告组名称, 廣告組合名稱, {AD_GROUPS}""",
    "ad_set_id": f"""ad set id, identificador del conjunto de anuncios,
        identificação do conjunto de anúncios, identifiant de l'ensemble de publicités,
        id del gruppo di inserzioni, advertentieset-id, 広告セットID, 광고 세트 ID, 广告组编号,
        廣告組合編號, {AD_GROUP_IDS}""",
    "campaign": """campaign name, campaign, kampagnenname, name der kampagne, kampagne,
        nombre de la campaña, nombre de campaña, campaña, nome da campanha, campanha,
        nom de la campagne, campagne, nome della campagna, nome campagna, campagna, campagnenaam,
        naam campagne, campaigns, キャンペーン名, キャンペーン, 캠페인 이름, 캠페인명, 캠페인,
        广告系列名称, 广告系列, 推广系列名称, 行銷活動名稱, 廣告活動""",
    "campaign_id": """campaign id, kampagnen-id, identificador de la campaña, id de la campaña,
        identificação da campanha, id da campanha, identifiant de la campagne, id de la campagne,
        id della campagna, id campagna, campagne-id, キャンペーンID, 캠페인 ID, 广告系列编号,
        广告系列 ID, 行銷活動編號, 廣告活動 ID""",
    "impressions": """impressions, impr., impressionen, impresiones, impressões, impressioni,
        weergaven, vertoningen, vert., paid impressions, paid impression, total impressions,
        impression, impression 1, imps, displays, sends, 表示回数, インプレッション,
        インプレッション数, 노출, 노출수, 展示次数, 展示量, 展现量, 曝光次數, 曝光""",
    "successes": f"{CLICKS}, successes, opens, {OUTCOMES}",
    "spend": """amount spent, spend, cost, total spent, spend in account currency,
        ausgegebener betrag, importe gastado, valor usado, valor gasto, montant dépensé,
        importo speso, besteed bedrag, kosten, coste, costo, custo, coût, total cost, spent,
        cost micros, cost in local currency, spend in dollar, spend in micro dollar, ad spend,
        total spend, ausgaben, gasto, inversión, investimento, dépenses, spesa, uitgaven,
        gasto total, total gastado, total investido, total gasto, gesamtausgaben,
        ausgaben insgesamt, total dépensé, total des dépenses, dépenses totales, totale speso,
        spesa totale, totaal besteed, totaal uitgegeven, 消化金額, 費用, コスト, ご利用金額,
        지출 금액, 비용, 총비용, 광고비, 已花费金额, 花费金额, 花费, 费用, 消耗, 总消耗,
        花費金額, 消化額, 広告費, 利用金額, 총비용(VAT포함 원), 총비용(VAT포함), 소진액,
        montante gasto, cantidad gastada, costs, media spend, media cost""",
    "results": f"""{ANY_RESULTS}, {CONVERSIONS}, {PURCHASES}, {LEADS}, all conversions, all conv,
        すべてのコンバージョン, 모든 전환, {ACTIONS}""",
    "result_kind": """result type, result indicator, result kind, ergebnistyp, ergebnisindikator,
        tipo de resultado, indicador de resultado, indicador de resultados, type de résultat,
        indicateur de résultats, tipo di risultato, indicatore di risultato, resultaattype,
        resultaatindicator, 結果インジケーター, 結果タイプ, 結果の種類, 결과 유형,
        결과 표시 도구, 成效指标, 成效类型, 成果指標, 成果類型""",
    "revenue": f"""revenue, conv. value, conversion value, conversions value, total conv. value,
        total conversion value, purchases conversion value, purchase conversion value,
        website purchases conversion value, purchase value, purchases value,
        total purchase value, purchase value (website), results value, total sales, sales,
        attributed sales, total order value (checkout), order value,
        total checkout value in micro dollar, total complete payment value,
        total complete payment rate, action values purchase, action values omni purchase,
        action values offsite conversion fb pixel purchase, attributed revenue,
        conversion value in local currency, purchase revenue, total revenue,
        conversion purchases value, conv.-wert, conversion-wert, conversion-wert für käufe,
        conversion-wert der käufe, kauf-conversion-wert, umsatz, umsatz gesamt,
        valor de conversión de compras, valor de conversión de las compras,
        valor de conversión de compras en el sitio web, valor de conv., valor de conversión,
        valor conv., ingresos, ventas, ventas totales, valor de conversão da compra,
        valor de conversão de compras, valor de conversão das compras, valor de conversão,
        valor da conversão, receita, faturamento, valeur de conversion des achats,
        valeur de conv., valeur de conversion, chiffre d'affaires, ventes,
        valore di conversione degli acquisti, valore di conversione, valore conv., entrate,
        ricavi, vendite, conversiewaarde, conv.waarde, conversiewaarde van aankopen,
        conversiewaarde aankopen, omzet, valor da compra, 購入のコンバージョン値,
        購入コンバージョン値, コンバージョン値, コンバージョン価値, 売上, 구매 전환값, 전환 가치,
        전환매출액, 购物转化价值, 转化价值, 購買轉換值, 轉換價值, all conversions value,
        all conv. value, all revenue, 総コンバージョン値, すべてのコンバージョン値,
        구매완료 전환매출액, 총 전환매출액, 모든 전환 가치, {ACTION_VALUES}""",
    # Revenue is worked out from one of the next two where the export has no sum.
    "mean_value": """average purchases conversion value, average purchase conversion value,
        valor de conversión de compras promedio, valor de conversão médio das compras,
        valeur de conversion moyenne des achats, 평균 구매 전환값,
        value / conv., value per conversion,
        revenue per conversion, average order value, aov""",
    "roas": """roas, purchase roas (return on ad spend), purchase roas, return on ad spend,
        website purchase roas (return on ad spend), total return on advertising spend (roas),
        conv. value / cost, conversions value per cost, complete payment roas, checkout roas,
        roas (retorno de la inversión en publicidad) de compras, roas de compras,
        retorno sobre o investimento em publicidade (roas) das compras, roas das compras,
        roas (retour sur les dépenses publicitaires) des achats, roas des achats,
        roas (return on ad spend) für käufe, kauf-roas, roas degli acquisti, roas van aankopen,
        roas (ritorno sulla spesa pubblicitaria) per gli acquisti, roas (käufe),
        roas de las compras, 購入ROAS(広告費用対効果), 구매 ROAS(광고 지출 대비 수익률),
        구매 ROAS, 广告花费回报 (ROAS) - 购物, 購買 ROAS(廣告投資報酬率)""",
    "budget": """daily budget, budget, budget amount, tagesbudget, presupuesto diario,
        presupuesto, orçamento diário, orçamento, budget quotidien, budget giornaliero,
        dagbudget, 予算, 예산, 预算, 預算""",
    "campaign_budget": """campaign budget, campaign budget amount, campaign budget.amount micros,
        campaign daily budget, kampagnenbudget, presupuesto de la campaña, orçamento da campanha,
        budget de la campagne, budget della campagna, campagnebudget, キャンペーンの予算,
        캠페인 예산, 广告系列预算, 行銷活動預算""",
    "ad_set_budget": """ad set budget, ad set daily budget, ad group budget,
        anzeigengruppenbudget, budget der anzeigengruppe, presupuesto del conjunto de anuncios,
        orçamento do conjunto de anúncios, budget de l'ensemble de publicités,
        budget del gruppo di inserzioni, budget advertentieset, advertentiesetbudget,
        広告セットの予算, 광고 세트 예산, 广告组预算, 廣告組合預算""",
    "budget_type": """budget type, budgettyp, tipo de presupuesto, tipo de orçamento,
        type de budget, tipo di budget, 予算タイプ, 예산 유형, 预算类型, 預算類型""",
    "campaign_budget_type": """campaign budget type, campaign budget.period, kampagnenbudgettyp,
        tipo de presupuesto de la campaña, tipo de orçamento da campanha,
        type de budget de la campagne, tipo di budget della campagna, type campagnebudget,
        キャンペーンの予算タイプ, 캠페인 예산 유형, 广告系列预算类型, 行銷活動預算類型""",
    "ad_set_budget_type": """ad set budget type, budgettyp der anzeigengruppe,
        tipo de presupuesto del conjunto de anuncios, tipo de orçamento do conjunto de anúncios,
        type de budget de l'ensemble de publicités, tipo di budget del gruppo di inserzioni,
        budgettype advertentieset, 広告セットの予算タイプ, 광고 세트 예산 유형, 广告组预算类型,
        廣告組合預算類型""",
    "currency": """currency, currency code, account currency, währung, währungscode, divisa,
        moneda, código de moneda, moeda, código da moeda, devise, code de la devise, valuta,
        valutacode, codice valuta, customer.currency code, campaign budget currency code,
        通貨コード, 通貨, 통화 코드, 통화, 货币代码, 货币, 币种, 貨幣代碼, 幣別""",
    "reach": """reach, reichweite, alcance, couverture, copertura, bereik, リーチ, 도달,
        覆盖人数, 觸及人數""",
    "frequency": """frequency, frequenz, frecuencia, frequência, répétition, frequenza,
        frequentie, フリークエンシー, 빈도, 频次, 頻率""",
    "shared_budget": """budget name, shared budget, shared budget name, campaign budget.name,
        budgetname, name des budgets, nombre del presupuesto, nome do orçamento, nom du budget,
        nome budget, nome del budget, budgetnaam, 予算名, 예산 이름, 预算名称, 預算名稱""",
    "attribution": """attribution setting, attribution spec, attributionseinstellung,
        configuración de atribución, configuração de atribuição, paramètre d'attribution,
        impostazione di attribuzione, toeschrijvingsinstelling, アトリビューション設定,
        기여 설정, 归因设置, 歸因設定""",
    "objective": """objective, campaign objective, advertising objective, objective type, ziel,
        kampagnenziel, objetivo, objetivo publicitario, objectif, obiettivo, doelstelling, 目的,
        목표, 目标, 目標""",
    "ends": """ends, campaign end date, ad set end date, ad group end date, stop time, end time,
        ende, endet, finalización, fin, término, fine, einde, 終了日時, 종료, 结束日期, 結束時間""",
    "ad_status": """ad delivery, ad status, ad state, ad group ad.status, effective status,
        delivery status, delivery, primary status, status, state, anzeigenauslieferung,
        auslieferung der anzeige, auslieferungsstatus, anzeigenstatus, entrega del anuncio,
        estado de la entrega, estado del anuncio, estado, veiculação de anúncio,
        veiculação do anúncio, status de veiculação, status do anúncio,
        diffusion de la publicité, état de l'annonce, pubblicazione dell'inserzione,
        stato dell'annuncio, advertentiestatus, 広告の配信, 広告のステータス, 광고 게재,
        광고 상태, 广告投放, 广告状态, 廣告投遞, 廣告狀態, 投遞狀態, 投放状态, 配信ステータス,
        게재 상태""",
    "ad_set_status": """ad set delivery, ad set status, ad set run status, ad group status,
        ad group state, auslieferung der anzeigengruppe, anzeigengruppenstatus,
        entrega del conjunto de anuncios, estado del grupo de anuncios,
        veiculação do conjunto de anúncios, status do grupo de anúncios,
        diffusion de l'ensemble de publicités, état du groupe d'annonces,
        pubblicazione del gruppo di inserzioni, status advertentiegroep, 広告セットの配信,
        広告グループのステータス, 광고 세트 게재, 광고그룹 상태, 广告组投放, 广告组状态,
        廣告組合投遞""",
    "campaign_status": """campaign delivery, campaign status, campaign state,
        kampagnenauslieferung, auslieferung der kampagne, kampagnenstatus, entrega de la campaña,
        estado de la campaña, veiculação da campanha, status da campanha,
        diffusion de la campagne, état de la campagne, pubblicazione della campagna,
        stato della campagna, campagnestatus, キャンペーンの配信, キャンペーンのステータス,
        キャンペーンの状態, 캠페인 게재, 캠페인 상태, 广告系列投放, 广告系列状态, 行銷活動投遞,
        廣告活動狀態""",
}

# Found in the objective of a campaign that is not there to sell.
NOT_SELLING = (
    r"(?i)awareness|reach|traffic|link.?clicks|engagement|video.?views|website.?visits|bekanntheit"
    r"|interaktion|reconoc|reconhec|tr[aá]fico|tráfego|interacci|engajamento|notoriét|trafic"
    r"|notorietà|traffico|認知|トラフィック|인지도|트래픽|知名度|流量"
)

# What a column of status says of something that does not run. Meta leaves these in English.
SWITCHED_OFF = """inactive, paused, off, disabled, disable, archived, deleted, removed, ended,
    completed, recently completed, canceled, cancelled, rejected, disapproved, not delivering,
    campaign off, ad set off, campaign paused, ad set paused, ad group paused, campaign ended,
    inaktiv, pausiert, entfernt, beendet, archiviert, abgeschlossen, inactivo, inactiva,
    en pausa, pausado, pausada, detenido, detenida, desactivado, desactivada, retirado, retirada,
    finalizado, finalizada, inativo, inativa, desativado, removido, removida, encerrada,
    concluída, inactif, en veille, mise en veille, en pause, supprimé, supprimée, terminée,
    in pausa, non attivo, non attiva, rimosso, rimossa, terminata, onderbroken, gepauzeerd,
    verwijderd, beëindigd, 一時停止, 一時停止中, 削除済み, 終了, オフ, 일시중지됨, 삭제됨,
    종료됨, 已暂停, 已移除, 已结束, 已暫停, 已結束"""

# Found anywhere in a budget's type.
NOT_DAILY = (
    r"(?i)life|total|month|custom|laufzeit|gesamt|vital|global|durée|durata|looptijd|totaal"
    r"|通算|期間|총|总|總"
)

# Their cells are dates, but a row is not one day.
PERIODS = """week, month, quarter, year, woche, monat, semana, mes, mês, semaine, mois,
    settimana, mese, maand, 週, 月, 주, 월, 周, week start, week starting, week of"""

# Columns that may name each row's platform, and the first word of each platform's names.
PLATFORM_COLUMNS = """platform, ad platform, publisher platform, source, data source, channel,
    ad network, media source, plattform, kanal, plataforma, canal, fuente, fonte, plateforme,
    piattaforma, canale, kanaal, 媒体, プラットフォーム, 매체, 플랫폼, 平台"""
PLATFORM_NAMES = {
    "Meta": "meta, facebook, fb, instagram, ig, audience network, messenger, threads, whatsapp",
    "Google": "google, adwords, youtube",
    "Microsoft": "microsoft, bing",
    "X": "x, twitter",
    **{
        name: name
        for name in (
            *("Amazon", "Criteo", "Kakao", "LinkedIn", "Naver", "Outbrain", "Pinterest"),
            *("Reddit", "Snapchat", "Taboola", "TikTok", "Yahoo"),
        )
    },
}
UNKNOWN_PLATFORM = "unknown, not set, n/a"

# Columns that split an ad's day, and are surely not the ad.
BREAKDOWNS = f"""{PLATFORM_COLUMNS}, age, gender, country, region, device, placement,
    platform position, impression device, device platform, device type, network, ad network type,
    network (with search partners), ad distribution, hour, hour of day, alter, geschlecht, land,
    gerät, platzierung, edad, sexo, país, dispositivo, ubicación, idade,
    gênero, posicionamento, âge, genre, pays, appareil, età, genere, paese, leeftijd, geslacht,
    keyword, search keyword, search term, customer search term, targeting, match type, 年齢, 性別,
    デバイス, 配置, 연령, 성별, 기기, 노출 위치, 검색어, 키워드, 年龄, 性别, 版位, 年齡"""

# The first platform with one of its names in the header. Names joined by + must all be there.
PLATFORMS = {
    "LinkedIn": """start date (in UTC), startdatum (in UTC), fecha de inicio (UTC),
        data de início (em UTC), date de début (UTC), data di inizio (UTC), begindatum (UTC),
        cost in local currency, one click leads""",
    "TikTok": """by day, clicks (destination), stat time day, klicks (ziel), clics (destino),
        cliques (destino), clics (destination), clic (destinazione), klikken (bestemming),
        クリック(誘導先), クリック数(誘導先), 클릭(목적지), 클릭수(목적지), 点击量(目标页面),
        点击数(目标页面)""",
    "Pinterest": "pin clicks, paid pin clicks, spend in account currency, spend in micro dollar",
    "Amazon": """advertised asin, advertised sku, portfolio name, click-thru rate (ctr),
        total advertising cost of sales (acos), campaign budget currency code, 7 day total sales,
        14 day total sales, sales7d, sales14d""",
    "Microsoft": "time period, gregorian date, ad distribution, impr. + spend",
    "Meta": """amount spent, link clicks, inline link clicks, reporting starts, date stop,
        ausgegebener betrag, importe gastado, valor usado, montant dépensé, importo speso,
        besteed bedrag, valor gasto, montante gasto, clicks (all),
        消化金額, 지출 금액, 已花费金额, 花費金額""",
    "Google": """impr., segments.date, metrics.impressions, cost micros, vertoningen + kosten,
        währungscode, código de moneda, código da moeda, code de la devise, codice valuta,
        表示回数 + 費用, 노출수 + 통화 코드, 展示次数 + 费用, 曝光 + 費用""",
}
BUDGET_ON_CAMPAIGN = ("Google", "Microsoft", "Amazon")
