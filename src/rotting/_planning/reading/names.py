"""What platforms call their columns. A platform or a language is entries here, never a parser.

Case, accents, spaces and punctuation are ignored, as are a currency, an attribution window
("7 Day Total Orders", "sales14d") and an API's prefix ("metrics.").
"""

LINK_CLICKS = """link clicks, inline link clicks, clicks (destination), pin clicks, paid pin clicks,
    link-klicks, clics en el enlace, cliques no link, clics sur un lien, clic sul link,
    clic sui link, click sul link, klikken op links, klikken op link"""
ALL_CLICKS = """clicks (all), klicks (alle), alle klicks, clics (todos), cliques (todos),
    clics (tous), clic (tutti), klikken (alle), alle klikken"""
CLICKS = f"""{LINK_CLICKS}, clicks, klicks, clics, cliques, clic, klikken, kliks, {ALL_CLICKS},
    outbound clicks, total clicks, unique clicks, swipe ups, swipes, clickthrough 1,
    outbound click 1, landing page clicks"""
OUTCOMES = "click, clicked, is click, reward, success, converted, opened"
TIMES = "timestamp, datetime, event time, event timestamp, time, ts, created at"

# These count whatever each ad set buys, and a column of kinds says what that is.
ANY_RESULTS = """results, result, ergebnisse, resultados, résultats, risultati, resultaten"""
CONVERSIONS = """conversions, conversiones, conversões, conversioni, conversies, konversionen,
    total conversions, conversion, conv, convs, conversions qualified, attributed conversions,
    external website conversions"""
PURCHASES = """purchases, compras, käufe, achats, acquisti, aankopen, website purchases,
    compras en el sitio web, compras no site, website-käufe, achats sur le site web,
    acquisti sul sito web, websiteaankopen, aankopen op website, purchase, total purchases,
    purchases (website), actions purchase, actions omni purchase, omni purchase,
    actions offsite conversion fb pixel purchase, total orders, orders, bestellungen, pedidos,
    commandes, ordini, bestellingen, pedidos totales, aufträge gesamt, transactions,
    complete payment, complete payments, payments completed, total complete payment, checkouts,
    total checkout, total conversions (checkout), conversion purchases"""
LEADS = """leads, lead, clientes potenciales, cadastros, prospects, contatti, website leads,
    on-facebook leads, meta leads, leads (form), one click leads, actions lead, total lead,
    total conversions (lead), form submissions, registrations completed, sign ups, app installs,
    installs"""
# Meta's API puts every kind in one cell, as a list.
ACTIONS, ACTION_VALUES = "actions", "action values"

AD_GROUPS = """ad group name, ad group, ad groups, anzeigengruppe, grupo de anuncios,
    nombre del grupo de anuncios, nome do grupo de anúncios, groupe d'annonces,
    nom du groupe d'annonces, gruppo di annunci, nome del gruppo di annunci, advertentiegroep,
    naam advertentiegroep"""
AD_GROUP_IDS = """ad group id, anzeigengruppen-id, id del grupo de anuncios,
    id do grupo de anúncios, id du groupe d'annonces, id gruppo di annunci, advertentiegroep-id"""

# For each role, the preferred name comes first.
NAMES = {
    "day": f"""day, by day, date, tag, datum, día, fecha, data, jour, giorno, dag, stat time day,
        report date, event date, gregorian date, time period, date day, {TIMES}""",
    "start": """reporting starts, start date (in UTC), date start, berichtsstart, berichtsbeginn,
        inicio del informe, início dos relatórios, début des rapports, inizio dei report,
        start rapportage, start date""",
    "end": """reporting ends, end date (in UTC), date stop, berichtsende, fin del informe,
        término dos relatórios, encerramento dos relatórios, fin des rapports, fine dei report,
        einde rapportage, end date""",
    "ad": """ad name, anzeigenname, name der anzeige, name der werbeanzeige, nombre del anuncio,
        nome do anúncio, nom de la publicité, nom de l'annonce, nome dell'inserzione,
        nome inserzione, nome annuncio, advertentienaam, naam advertentie, ad group ad.ad.name, ad,
        anzeige, anuncio, annonce, annuncio, advertentie, creative name, creative, variant,
        variant name, arm, item, item name, ads, anzeigen, werbeanzeigen, anuncios, publicités,
        inserzioni, advertenties, ad title, advertised asin, advertised sku, beworbene asin,
        asin anunciado""",
    "ad_id": """ad id, anzeigen-id, werbeanzeigen-id, identificador del anuncio, id del anuncio,
        identificação do anúncio, id do anúncio, identifiant de la publicité, id de la publicité,
        id de l'annonce, id dell'inserzione, id inserzione, id annuncio, advertentie-id,
        ad group ad.ad.id, creative id, variant id, item id, arm id, pin promotion id""",
    "ad_set": f"""ad set name, ad set, ad sets, ad squad name, anzeigengruppenname,
        name der anzeigengruppe, nombre del conjunto de anuncios, conjunto de anuncios,
        nome do conjunto de anúncios, nom de l'ensemble de publicités, ensemble de publicités,
        nome del gruppo di inserzioni, nome gruppo di inserzioni, gruppo di inserzioni,
        naam advertentieset, naam van advertentieset, advertentieset, {AD_GROUPS}""",
    "ad_set_id": f"""ad set id, identificador del conjunto de anuncios,
        identificação do conjunto de anúncios, identifiant de l'ensemble de publicités,
        id del gruppo di inserzioni, advertentieset-id, {AD_GROUP_IDS}""",
    "campaign": """campaign name, campaign, kampagnenname, name der kampagne, kampagne,
        nombre de la campaña, nombre de campaña, campaña, nome da campanha, campanha,
        nom de la campagne, campagne, nome della campagna, nome campagna, campagna, campagnenaam,
        naam campagne, campaigns""",
    "campaign_id": """campaign id, kampagnen-id, identificador de la campaña, id de la campaña,
        identificação da campanha, id da campanha, identifiant de la campagne, id de la campagne,
        id della campagna, id campagna, campagne-id""",
    "impressions": """impressions, impr., impressionen, impresiones, impressões, impressioni,
        weergaven, vertoningen, vert., paid impressions, paid impression, total impressions,
        impression, impression 1, imps, displays, sends""",
    "successes": f"{CLICKS}, successes, opens, {OUTCOMES}",
    "spend": """amount spent, spend, cost, total spent, spend in account currency,
        ausgegebener betrag, importe gastado, valor usado, valor gasto, montant dépensé,
        importo speso, besteed bedrag, kosten, coste, costo, custo, coût, total cost, spent,
        cost micros, cost in local currency, spend in dollar, spend in micro dollar, ad spend,
        total spend, ausgaben, gasto, inversión, investimento, dépenses, spesa, uitgaven""",
    "results": f"""{ANY_RESULTS}, {CONVERSIONS}, {PURCHASES}, {LEADS}, all conversions, all conv,
        {ACTIONS}""",
    "result_kind": """result type, result indicator, result kind, ergebnistyp, ergebnisindikator,
        tipo de resultado, indicador de resultado, indicador de resultados, type de résultat,
        indicateur de résultats, tipo di risultato, indicatore di risultato, resultaattype,
        resultaatindicator""",
    "revenue": f"""revenue, conv. value, conversion value, conversions value, total conv. value,
        total conversion value, purchases conversion value, purchase conversion value,
        website purchases conversion value, purchase value, purchases value, total purchase value,
        purchase value (website), results value, total sales, sales, attributed sales,
        total order value (checkout), order value, total checkout value in micro dollar,
        total complete payment value, total complete payment rate, action values purchase,
        action values omni purchase, conversion value in local currency, purchase revenue,
        total revenue, conversion purchases value, conv.-wert, conversion-wert,
        conversion-wert für käufe, conversion-wert der käufe, kauf-conversion-wert, umsatz,
        umsatz gesamt, valor de conversión de compras, valor de conversión de las compras,
        valor de conversión de compras en el sitio web, valor de conv., valor de conversión,
        valor conv., ingresos, ventas, ventas totales, valor de conversão da compra,
        valor de conversão de compras, valor de conversão das compras, valor de conversão,
        valor da conversão, receita, faturamento, valeur de conversion des achats, valeur de conv.,
        valeur de conversion, chiffre d'affaires, ventes, valore di conversione degli acquisti,
        valore di conversione, valore conv., entrate, ricavi, vendite, conversiewaarde,
        conv.waarde, conversiewaarde van aankopen, conversiewaarde aankopen, omzet,
        valor da compra, all conversions value, all conv. value, all revenue, {ACTION_VALUES}""",
    # Revenue is worked out from one of the next two where the export has no sum.
    "mean_value": """average purchases conversion value, average purchase conversion value,
        valor de conversión de compras promedio, valor de conversão médio das compras,
        valeur de conversion moyenne des achats, value / conv., value per conversion,
        revenue per conversion, average order value, aov""",
    "roas": """roas, purchase roas (return on ad spend), purchase roas, return on ad spend,
        website purchase roas (return on ad spend), total return on advertising spend (roas),
        conv. value / cost, conversions value per cost, complete payment roas, checkout roas,
        roas (retorno de la inversión en publicidad) de compras, roas de compras,
        retorno sobre o investimento em publicidade (roas) das compras, roas das compras,
        roas (retour sur les dépenses publicitaires) des achats, roas des achats,
        roas (return on ad spend) für käufe, kauf-roas, roas degli acquisti, roas van aankopen,
        roas (ritorno sulla spesa pubblicitaria) per gli acquisti, roas (käufe),
        roas de las compras""",
    "budget": """daily budget, budget, budget amount, tagesbudget, presupuesto diario, presupuesto,
        orçamento diário, orçamento, budget quotidien, budget giornaliero, dagbudget""",
    "campaign_budget": """campaign budget, campaign budget amount, campaign budget.amount micros,
        campaign daily budget, kampagnenbudget, presupuesto de la campaña, orçamento da campanha,
        budget de la campagne, budget della campagna, campagnebudget""",
    "ad_set_budget": """ad set budget, ad set daily budget, ad group budget, anzeigengruppenbudget,
        budget der anzeigengruppe, presupuesto del conjunto de anuncios,
        orçamento do conjunto de anúncios, budget de l'ensemble de publicités,
        budget del gruppo di inserzioni, budget advertentieset, advertentiesetbudget""",
    "budget_type": """budget type, budgettyp, tipo de presupuesto, tipo de orçamento,
        type de budget, tipo di budget""",
    "campaign_budget_type": """campaign budget type, campaign budget.period, kampagnenbudgettyp,
        tipo de presupuesto de la campaña, tipo de orçamento da campanha,
        type de budget de la campagne, tipo di budget della campagna, type campagnebudget""",
    "ad_set_budget_type": """ad set budget type, budgettyp der anzeigengruppe,
        tipo de presupuesto del conjunto de anuncios, tipo de orçamento do conjunto de anúncios,
        type de budget de l'ensemble de publicités, tipo di budget del gruppo di inserzioni,
        budgettype advertentieset""",
    "currency": """currency, currency code, account currency, währung, währungscode, divisa,
        moneda, código de moneda, moeda, código da moeda, devise, code de la devise, valuta,
        valutacode, codice valuta, customer.currency code, campaign budget currency code""",
    "reach": "reach, reichweite, alcance, couverture, copertura, bereik",
    "frequency": "frequency, frequenz, frecuencia, frequência, répétition, frequenza, frequentie",
}

# Found anywhere in a budget's type.
NOT_DAILY = r"(?i)life|total|month|custom|laufzeit|gesamt|vital|global|durée|durata|looptijd|totaal"

# Columns that split an ad's day, and are surely not the ad.
BREAKDOWNS = """age, gender, country, region, device, placement, platform, publisher platform,
    platform position, impression device, device platform, device type, network, ad network type,
    network (with search partners), ad distribution, hour, hour of day, alter, geschlecht, land,
    gerät, platzierung, plattform, edad, sexo, país, dispositivo, ubicación, plataforma, idade,
    gênero, posicionamento, âge, genre, pays, appareil, età, genere, paese, leeftijd, geslacht"""

# The first platform with one of its names in the header. Names joined by + must all be there.
PLATFORMS = {
    "LinkedIn": "start date (in UTC), cost in local currency, one click leads",
    "TikTok": "by day, clicks (destination), stat time day",
    "Pinterest": "pin clicks, paid pin clicks, spend in account currency, spend in micro dollar",
    "Amazon": """advertised asin, advertised sku, portfolio name, click-thru rate (ctr),
        total advertising cost of sales (acos), campaign budget currency code, 7 day total sales,
        14 day total sales, sales7d, sales14d""",
    "Microsoft": "time period, gregorian date, ad distribution, impr. + spend",
    "Meta": """amount spent, link clicks, inline link clicks, reporting starts, date stop,
        ausgegebener betrag, importe gastado, valor usado, montant dépensé, importo speso,
        besteed bedrag, clicks (all)""",
    "Google": "impr., segments.date, metrics.impressions, cost micros, vertoningen + kosten",
}
BUDGET_ON_CAMPAIGN = ("Google", "Microsoft", "Amazon")
